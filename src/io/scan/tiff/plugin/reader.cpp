// Which pages of a TIFF are a volume's slices, and what their values mean.
#include <algorithm>
#include <map>

#include "core/threads.hpp"
#include "image/convert.hpp"
#include "io/file/file.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/scan/tiff/plugin/ome.hpp"
#include "io/scan/tiff/plugin/page.hpp"
#include "io/scan/tiff/plugin/plugin.hpp"
#include "io/scan/tiff/tiff.hpp"
#include "io/scan/tiff/tiff_description.hpp"

namespace voxphys {
namespace {

// Not mapped, so that a file which shrinks is an error and no signal; strips are left whole.
constexpr const char* kReadMode = "rmc";
constexpr const char* kReadModeFromAnyPage = "rmch";

struct Directory {
  std::shared_ptr<const Path> file;
  std::uint64_t offset;
  TiffPage page;
  /// A preview, a level of a pyramid, or a mask of transparency.
  bool auxiliary;
};

using Directories = std::vector<Directory>;

/// Leaves the handle at the last one.
Directories list_directories(const TiffHandle& tiff) {
  const std::uint64_t file_bytes = InputFile(tiff.path()).capacity();
  const auto file = std::make_shared<const Path>(tiff.path());
  Directories found;
  for (;; tiff.check(TIFFReadDirectory(tiff.get()) == 1)) {
    const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    found.push_back({file, TIFFCurrentDirOffset(tiff.get()), TiffPage(tiff),
                     (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0});
    if (!found.back().auxiliary || found.back().page == found[0].page) {
      check_extent(tiff, found.back().page, file_bytes);
    }
    if (TIFFLastDirectory(tiff.get()) != 0) return found;
  }
}

/// Some writers mark every page as a preview.
Directories main_pages(Directories all) {
  const bool marked = std::all_of(all.begin(), all.end(), [](auto& one) { return one.auxiliary; });
  const TiffPage first = all[0].page;
  std::erase_if(all, [&](auto& one) { return marked ? one.page != first : one.auxiliary; });
  return all;
}

[[noreturn]] void refuse_surplus(const Path& path, std::size_t pages, std::int64_t slices,
                                 std::string_view way_out = "") {
  refuse(path,
         "has {} pages, but describes a stack of {}, as if several were joined. Save each volume "
         "in one piece, in a file of its own{}",
         pages, slices, way_out);
}

/// The pages that the OME-XML lists, which may lie in the files beside this one.
Directories ome_pages(const OmeVolume& ome, const Directories& own, VolumeInfo& info) {
  const Path& path = *own[0].file;
  std::map<Path, Directories> files{{path, own}};
  Directories pages;
  for (const OmeRun& run : ome.runs) {
    Directories& all = files[run.file];
    if (all.empty()) {
      if (std::error_code error; !is_regular_file(run.file, error)) {
        refuse(path,
               "is one of a set of OME-TIFF files, whose file for slice {} is missing. Keep "
               "the set in one folder under its own names",
               pages.size() + 1);
      }
      all = list_directories(TiffHandle(run.file, kReadMode));
    }
    if (run.first_directory + run.planes > std::ssize(all)) {
      refuse(run.file, "is truncated: it has {} pages, and its OME-XML needs {}", all.size(),
             run.first_directory + run.planes);
    }
    std::copy_n(all.begin() + run.first_directory, run.planes, std::back_inserter(pages));
  }
  if (files.size() > 1) info.format = kOmeFileSet;
  if (const std::size_t held = main_pages(own).size(); !ome.one_of_several && held > pages.size()) {
    refuse_surplus(path, held, std::ssize(pages));
  }
  if (ome.width != pages[0].page.width || ome.height != pages[0].page.height) {
    info.geometry.voxel_size.reset();
    info.notes.emplace_back("The pages were cropped or resized after the OME-XML was written.");
  }
  return pages;
}

/// `tags_are_for_show` says that the writer stores its values as they are, whatever the tags say.
bool is_inverted(const Path& path, const TiffPage& page, bool tags_are_for_show,
                 WhiteIsZero choice) {
  if (page.photometric != PHOTOMETRIC_MINISWHITE || choice == WhiteIsZero::kKeep) return false;
  if (choice == WhiteIsZero::kAuto) {
    if (tags_are_for_show) return false;
    refuse(path, "says that white is zero. {}", kWhiteIsZeroRemedy);
  }
  if (page.format == SAMPLEFORMAT_IEEEFP || page.bits == 64) {
    refuse(path, "its values have no fixed range to invert. Give `white_is_zero` keep");
  }
  return true;
}

class PageSource final : public PictureSource {
 public:
  /// `first` is the first page's palette, or empty where none is to be applied.
  PageSource(VolumeInfo info, Directories pages, bool inverted,
             const std::optional<GreyPalette>& first)
      : PictureSource(std::move(info)),
        pages_(std::move(pages)),
        inverted_(inverted),
        uses_palettes_(first.has_value()) {
    const TiffPage& page = pages_[0].page;
    palette_ = first.value_or(GreyPalette());
    if (page.photometric != PHOTOMETRIC_PALETTE) grey_bits_ = page.bits;
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    parallel_for(slices_in(slab), [&](std::int64_t k) {
      const Directory& directory = pages_[z + k];
      const TiffPage& page = directory.page;
      const TiffHandle tiff(*directory.file, kReadModeFromAnyPage);
      tiff.check(TIFFSetSubDirectory(tiff.get(), directory.offset) == 1 && TiffPage(tiff) == page);
      const auto slice = slab.subspan(k * info_.slice_bytes(), info_.slice_bytes());
      decode_page(tiff, page, slice);
      if (uses_palettes_) {
        const GreyPalette own = palette_of(tiff, page);
        own.require_same_colours(*directory.file, palette_);
        own.apply(slice);
      }
      if (!inverted_) return;
      const auto ones = static_cast<std::byte>((1 << std::min(page.bits, 8)) - 1);
      for (std::byte& byte : slice) byte ^= ones;
    });
  }

 private:
  Directories pages_;
  bool inverted_;
  bool uses_palettes_;
};

/// ImageJ past 4 GB, and tifffile on request, write the first directory alone, and all pixels after
/// one another.
std::unique_ptr<VolumeSource> open_contiguous(const TiffHandle& tiff, const Directories& pages,
                                              bool as_stored, const VolumeInfo& info) {
  const TiffPage& page = pages[0].page;
  if (pages.size() > 1 || page.samples > 1 || page.bits < 8 || TIFFIsTiled(tiff.get()) != 0 ||
      tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE) {
    refuse(tiff.path(), "is truncated: it has {} of its {} slices", pages.size(),
           info.geometry.shape[2]);
  }
  if (!as_stored || page.orientation != ORIENTATION_TOPLEFT) {
    refuse(tiff.path(),
           "has one page for all slices, which cannot be inverted or mirrored. Save it "
           "with a page for each");
  }
  RawLayout layout{static_cast<std::int64_t>(TIFFGetStrileOffset(tiff.get(), 0)),
                   TIFFIsBigEndian(tiff.get()) != 0};
  if (page.bits == 64 && page.format == SAMPLEFORMAT_INT) layout.encoding = Encoding::kInt64;
  if (page.bits == 64 && page.format == SAMPLEFORMAT_UINT) layout.encoding = Encoding::kUint64;
  return open_raw(std::make_unique<InputFile>(tiff.path()), info, layout);
}

std::string text_of(const TiffHandle& tiff, std::uint32_t tag) {
  const char* text = tiff.field<const char*>(tag);
  return text != nullptr ? text : "";
}

void go_to(const TiffHandle& tiff, const Directory& directory) {
  if (TIFFCurrentDirOffset(tiff.get()) == directory.offset) return;
  tiff.check(TIFFSetSubDirectory(tiff.get(), directory.offset) == 1);
}

std::unique_ptr<VolumeSource> open_stack(const Path& path, const SliceOptions& options,
                                         Stacks stacks) {
  const TiffHandle tiff(path, kReadMode);
  const std::string first_description = text_of(tiff, TIFFTAG_IMAGEDESCRIPTION);
  const Directories all = list_directories(tiff);
  Directories pages = main_pages(all);
  go_to(tiff, pages[0]);
  VolumeInfo info;
  info.format = "TIFF";
  StackDescription stack;
  const auto ome = read_ome(path, first_description, std::ssize(all), options, info);
  if (ome) pages = ome_pages(*ome, all, info);
  const TiffPage page = pages[0].page;
  info.type = page.voxel_type(path);
  info.geometry.shape = {page.width, page.height, std::ssize(pages)};
  for (std::size_t i = 1; i < pages.size(); ++i) {
    if (pages[i].page == page) continue;
    refuse(path, "page {} differs from the first in size or type. Save the pages alike", i + 1);
  }
  if (!ome) {
    stack = read_tiff_description(
        path, text_of(tiff, TIFFTAG_IMAGEDESCRIPTION),
        {tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION)}, info);
  }
  if (stack.slices > 1 && stack.slices < std::ssize(pages) && stacks != Stacks::kJoin) {
    refuse_surplus(path, pages.size(), stack.slices,
                   ", or give `data_set` all if they are slabs of one volume");
  }
  if (page.orientation != ORIENTATION_TOPLEFT) {
    info.notes.emplace_back("The pages are mirrored as their Orientation says; ImageJ ignores it.");
  }
  // tifffile marks every array of bool as white at zero, and stores it as it is.
  const bool python_mask =
      page.bits == 1 && (stack.from_tifffile || text_of(tiff, TIFFTAG_SOFTWARE) == "tifffile.py");
  const bool inverted =
      is_inverted(path, page, stack.from_imagej || python_mask, options.white_is_zero);
  std::optional<GreyPalette> palette;
  if (!stack.from_imagej && !ome) palette = palette_of(tiff, page);
  const bool contiguous = stack.contiguous && stack.slices > std::ssize(pages);
  if (contiguous) info.geometry.shape[2] = stack.slices;
  volume_bytes(path, info);
  const bool as_stored = !inverted && !(palette && palette->changes_values());
  return rescaled(contiguous
                      ? open_contiguous(tiff, pages, as_stored, info)
                      : std::make_unique<PageSource>(info, std::move(pages), inverted, palette),
                  stack.values);
}

}  // namespace
}  // namespace voxphys

voxphys::VolumeSource* voxphys_open_tiff(const voxphys::Path& path,
                                         const voxphys::SliceOptions& options,
                                         voxphys::Stacks stacks) {
  return voxphys::open_stack(path, options, stacks).release();
}
