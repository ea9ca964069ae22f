#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/markup.hpp"
#include "core/threads.hpp"

namespace voxphys {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #21252b; background: #fff;
       max-width: 1100px; margin: 0 auto; padding: 32px 24px 64px }
h1 { font-size: 26px; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 18px; margin: 36px 0 14px; padding-bottom: 4px; border-bottom: 1px solid #d5d9df;
     break-after: avoid }
header p, figcaption, dt, dd small { color: #565e6a }
header p { margin: 4px 0 0 }
dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 24px 0 }
dl div { flex: 1 1 150px; padding: 12px 16px; background: #f3f5f8; border-radius: 6px }
dd { margin: 0; font-size: 25px; font-weight: 600; white-space: nowrap }
dd small { font-size: 15px; font-weight: 400 }
.figures, .tables, .stacks { display: flex; flex-wrap: wrap; gap: 20px 32px; margin: 16px 0 }
figure { margin: 0; break-inside: avoid }
figcaption, output { font-size: 13.5px }
img { display: block; width: 100% }
.figures { justify-content: center }
.figures figure { flex: 1 1 400px; max-width: 534px }
.stacks { align-items: end; justify-content: center; gap: 20px }
.stacks figure { min-width: 200px; text-align: center }
.stacks img { margin: 0 auto; image-rendering: pixelated; outline: 1px solid #d5d9df }
.stacks input { display: block; width: 100%; margin: 10px 0 2px; accent-color: #2b62a8 }
.legend { max-width: 534px; margin: 0 auto }
.tables div { flex: 1 1 auto; min-width: min(480px, 100%); overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding-bottom: 4px }
th, td { padding: 4px 0 4px 16px; text-align: right; border-bottom: 1px solid #e6e9ed }
th { font-weight: 400; color: #565e6a; vertical-align: bottom }
tr > :first-child { padding-left: 0; text-align: left }
pre { padding: 12px 16px; background: #f3f5f8; border-radius: 6px; font-size: 13px;
      white-space: pre-wrap; overflow-wrap: anywhere }
@media print { input { visibility: hidden } body { padding: 0 } }
)";

constexpr std::string_view kScript = R"(
for (const stack of document.querySelectorAll(".stacks figure")) {
  const [slider, caption] = [stack.querySelector("input"), stack.querySelector("output")];
  const frames = stack.querySelectorAll("img");
  slider.addEventListener("input", () => {
    frames.forEach((frame, i) => frame.style.display = i == slider.value ? "" : "none");
    caption.textContent = frames[slider.value].alt;
  });
}
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < count; ++i) {
      bits |= static_cast<std::uint8_t>(bytes[at + i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= count; ++i)
      text[at / 3 * 4 + i] = kDigits[bits >> (18 - 6 * i) & 63];
  }
  return text;
}

std::string image(std::string_view png, std::string_view description, std::string_view style = "") {
  return fmt::format(R"(<img alt="{}" style="{}" src="data:image/png;base64,{}">)",
                     escaped(description), style, base64(png));
}

std::string table_row(std::string_view tag, const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) row += element(tag, cell);
  return row.empty() ? row : "<tr>" + row + "</tr>\n";
}

}  // namespace

Page::Page(std::string_view title, std::string_view subtitle)
    : title_(title),
      body_("<header>" + element("h1", title) + element("p", subtitle) + "</header>\n") {}

void Page::add_heading(std::string_view text) {
  body_ += element("h2", text) + "\n";
}

void Page::add_paragraph(std::string_view text) {
  body_ += element("p", text) + "\n";
}

void Page::add_code(std::string_view text) {
  body_ += element("pre", text) + "\n";
}

void Page::add_tiles(const std::vector<Headline>& tiles) {
  body_ += "<dl>";
  for (const Headline& tile : tiles) {
    body_ += fmt::format("<div>{}<dd>{} {}</dd></div>\n", element("dt", tile.label),
                         escaped(tile.value), element("small", tile.unit));
  }
  body_ += "</dl>\n";
}

void Page::add_tables(const std::vector<Table>& tables) {
  body_ += R"(<div class="tables">)";
  for (const Table& table : tables) {
    body_ += "<div><table>";
    if (!table.caption.empty()) body_ += element("caption", table.caption);
    body_ += table_row("th", table.heads);
    for (const auto& row : table.rows) body_ += table_row("td", row);
    body_ += "</table></div>\n";
  }
  body_ += "</div>\n";
}

void Page::add_files(const std::vector<Figure>& figures) {
  const std::size_t first = files_.size();
  files_.resize(first + figures.size());
  parallel_for(std::ssize(figures), [&](std::int64_t i) {
    files_[first + i] = {figures[i].file, encode_png(figures[i].draw())};
  });
}

void Page::add_figures(const std::vector<Figure>& figures) {
  std::size_t file = files_.size();
  add_files(figures);
  body_ += R"(<div class="figures">)";
  for (const Figure& figure : figures) {
    body_ += fmt::format("<figure>{}{}</figure>\n", image(files_[file++].second, figure.caption),
                         element("figcaption", figure.caption));
  }
  body_ += "</div>\n";
}

void Page::add_stacks(const std::vector<Stack>& stacks, const Picture& legend) {
  // The row's width and greatest height, in hundredths of the page's width.
  constexpr double kWidth = 94;
  constexpr double kHeight = 45;
  double total = 0;
  for (const Stack& stack : stacks) total += stack.width;
  double scale = kWidth / total;
  for (const Stack& stack : stacks) scale = std::min(scale, kHeight * stack.aspect / stack.width);
  body_ += R"(<div class="stacks">)";
  for (const Stack& stack : stacks) {
    const double width = scale * stack.width;
    body_ += fmt::format(R"(<figure style="width:{:.2f}%">)", width);
    for (std::size_t i = 0; i < stack.frames.size(); ++i) {
      body_ += image(stack.frames[i].png, stack.frames[i].caption,
                     fmt::format("max-width:{:.1f}px;aspect-ratio:{:.5f}{}", 11 * width,
                                 stack.aspect, i == stack.shown_first ? "" : ";display:none"));
    }
    body_ += fmt::format(
        R"(<input type="range" autocomplete="off" aria-label="{}" max="{}" value="{}">{})",
        escaped(stack.name), stack.frames.size() - 1, stack.shown_first,
        element("output", stack.frames[stack.shown_first].caption));
    body_ += element("figcaption", stack.name) + "</figure>\n";
  }
  body_ += "</div>\n<div class=\"legend\">" + image(encode_png(legend), "Legend") + "</div>\n";
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<style>{}</style>
</head>
<body>
{}<script>{}</script>
</body>
</html>
)",
                     element("title", title_), kStyle, body_, kScript);
}

}  // namespace voxphys
