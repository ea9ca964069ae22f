#include "report/font.hpp"

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

#include <algorithm>
#include <bit>
#include <cmath>

asm(".pushsection .rodata\n.hidden voxphys_font\nvoxphys_font:\n.incbin \"" VOXPHYS_FONT
    "\"\n.popsection");
extern "C" const unsigned char voxphys_font[];

namespace voxphys {
namespace {

std::vector<int> code_points(std::string_view text) {
  std::vector<int> points;
  for (const unsigned char byte : text) {
    const int ones = std::countl_one(byte);
    if (ones == 1 && !points.empty()) {
      points.back() = (points.back() & 0x7fff) << 6 | (byte & 0x3f);
    } else {
      points.push_back(byte & 0x7f >> ones);
    }
  }
  return points;
}

}  // namespace

Lettering set_text(std::string_view text, double size) {
  stbtt_fontinfo font;
  stbtt_InitFont(&font, voxphys_font, 0);
  const float scale = stbtt_ScaleForMappingEmToPixels(&font, size);
  const std::vector<int> points = code_points(text);
  std::vector<float> pens{1};
  for (const int point : points) {
    int advance = 0;
    stbtt_GetCodepointHMetrics(&font, point, &advance, nullptr);
    pens.push_back(pens.back() + scale * advance);
  }
  Lettering line{static_cast<int>(pens.back()) + 2, static_cast<int>(1.4 * size), {}};
  line.coverage.resize(static_cast<std::size_t>(line.width) * line.height);
  const auto baseline = static_cast<int>(std::lround(line.height / 2.0 + 0.36 * size));
  for (std::size_t i = 0; i < points.size(); ++i) {
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    const int pen = static_cast<int>(pens[i]);
    unsigned char* glyph = stbtt_GetCodepointBitmapSubpixel(
        &font, scale, scale, pens[i] - pen, 0, points[i], &width, &height, &left, &top);
    for (int at = 0; glyph != nullptr && at < width * height; ++at) {
      const int x = pen + left + at % width;
      const int y = baseline + top + at / width;
      if (x < 0 || x >= line.width || y < 0 || y >= line.height) continue;
      std::uint8_t& pixel = line.coverage[y * line.width + x];
      pixel = std::max(pixel, glyph[at]);
    }
    stbtt_FreeBitmap(glyph, nullptr);
  }
  return line;
}

}  // namespace voxphys
