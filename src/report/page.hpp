// One self-contained HTML page. Every text that goes in stays text.
#pragma once

#include <functional>
#include <string_view>

#include "report/picture.hpp"

namespace voxphys {

/// A main number, which gets a tile.
struct Headline {
  std::string label;
  std::string value;
  std::string unit;
};

struct Table {
  /// The headings may be left out.
  std::vector<std::string> heads;
  std::vector<std::vector<std::string>> rows;
  std::string caption = {};
};

struct Figure {
  /// Such as "convergence.png".
  std::string file;
  std::string caption;
  /// A page draws its figures side by side, on all threads.
  std::function<Picture()> draw;
};

/// Pictures that a slider steps through.
struct Stack {
  struct Frame {
    std::string caption;
    std::string png;
  };

  std::string name;
  /// As shown: the width over the height, and the width relative to the other stacks'.
  double aspect;
  double width;
  std::vector<Frame> frames;
  std::size_t shown_first;
};

/// Its parts appear in the order in which they are added.
class Page {
 public:
  Page(std::string_view title, std::string_view subtitle);

  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  void add_code(std::string_view text);
  void add_tiles(const std::vector<Headline>& tiles);
  /// Tables stand side by side where they fit.
  void add_tables(const std::vector<Table>& tables);
  /// Two figures stand in a row. Each is a file too.
  void add_figures(const std::vector<Figure>& figures);
  /// Stacks stand in one row, above a legend.
  void add_stacks(const std::vector<Stack>& stacks, const Picture& legend);
  /// Pictures that are files, and not on the page.
  void add_files(const std::vector<Figure>& figures);

  std::string html() const;
  /// The name and the bytes of each PNG file.
  const std::vector<std::pair<std::string, std::string>>& files() const { return files_; }

 private:
  std::string title_;
  std::string body_;
  std::vector<std::pair<std::string, std::string>> files_;
};

}  // namespace voxphys
