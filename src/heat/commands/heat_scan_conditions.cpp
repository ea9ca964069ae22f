// The part of heat/commands/heat_scan_model.hpp that reads --boundary and --source.
#include "heat/commands/heat_scan_model.hpp"
#include "heat/io/thermal_tables.hpp"
#include "image/label_sets.hpp"
#include "job/phrase.hpp"
#include "scan/commands/scan_overlay.hpp"

namespace voxphys {
namespace {

using Points = std::vector<TimeCourse::Point>;

/// Each costs a pass over the model, and with a course a vector.
constexpr std::size_t kMostConditions = 256;

/// Steps follow each repeat of a temperature, and there are at most a million steps of fixed
/// length.
constexpr double kMostRepeats = 1e5;

/// A strength is its value times its course.
struct Strength {
  double value;
  TimeCourse course;
};

/// The one key among these that the phrase has.
std::size_t only_of(const Phrase& phrase, const std::array<const char*, 3>& keys) {
  const auto is_given = [&](const char* key) { return phrase.one(key).has_value(); };
  if (std::ranges::count_if(keys, is_given) != 1) {
    phrase.reject("give one of {}=, {}= and {}=. Spaces join the words, not commas", keys[0],
                  keys[1], keys[2]);
  }
  return std::ranges::find_if(keys, is_given) - keys.begin();
}

/// A bit for each face of the box that the word names.
unsigned box_faces(const Phrase& phrase, const std::string& word) {
  if (word == "all") return kAllFaces;
  if (word == "exposed") return 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name{"xyz"[axis]};
    if (word == name) return 3U << 2 * axis;
    if (word == name + "-") return 1U << 2 * axis;
    if (word == name + "+") return 2U << 2 * axis;
  }
  phrase.reject("face={} is none of x-, x+, x, the same for y and z, all and exposed", word);
}

class ConditionReader {
 public:
  ConditionReader(const ThermalScan& scan, const HeatScanOptions& options, Monitor& monitor)
      : scan_(scan), options_(options), monitor_(monitor) {
    if (options.courses) courses_.emplace(*options.courses);
  }

  HeatBoundary boundary(const std::string& text) {
    const Phrase phrase("--boundary", text);
    phrase.allow_only({"face", "label", "towards", "temperature", "film", "ambient", "flux", "on",
                       "off", "period"});
    const std::size_t kind = only_of(phrase, {"temperature", "film", "flux"});
    if ((kind == 1) != phrase.one("ambient").has_value())
      phrase.reject("film= and ambient= go together");
    if (kind != 2 && (phrase.one("on") || phrase.one("off"))) {
      phrase.reject(
          "a temperature cannot be switched off. Give it a course, such as 0:60;30:60;30:20");
    }
    const auto [value, course] = strength(
        phrase, std::array{"temperature", "ambient", "flux"}[kind], kind == 2 ? "W/m2" : "degC");
    HeatBoundary found{.text = text, .site = site(phrase, kind == 0), .course = course};
    const auto [least, most] = course.range();
    if (kind != 2 && (value * least < kAbsoluteZero || value * most > kHighestTemperature)) {
      phrase.reject("temperatures lie between {} and {:g} C", kAbsoluteZero, kHighestTemperature);
    }
    if (const auto period = phrase.number("period", "s");
        kind == 0 && period && options_.duration > kMostRepeats * *period) {
      phrase.reject("a temperature may repeat at most {:g} times. Check period= and --duration",
                    kMostRepeats);
    }
    if (kind == 0) found.temperature = value;
    if (kind == 1) found.ambient = value;
    if (kind == 2) found.flux = value;
    found.film = phrase.number("film", "W/m2/K").value_or(0);
    if (kind == 1 && !(found.film > 0 && found.film <= 1e12))
      phrase.reject("film= must be positive, and at most 1e12");
    return found;
  }

  /// The voxels that any boundary has faced so far.
  std::shared_ptr<const Mask> faced() { return voxels(faced_); }

  HeatSource source(const std::string& text, const std::shared_ptr<VolumeSource>& image) {
    const Phrase phrase("--source", text);
    phrase.allow_only({"per_volume", "per_mass", "power", "label", "image", "x", "y", "z", "sigma",
                       "sigma_x", "sigma_y", "sigma_z", "on", "off", "period"});
    constexpr std::array kMeasures{"per_volume", "per_mass", "power"};
    constexpr std::array kUnits{"W/m3", "W/kg", "W"};
    const std::size_t measure = only_of(phrase, kMeasures);
    const auto [value, course] = strength(phrase, kMeasures[measure], kUnits[measure]);
    HeatSource found{.text = text,
                     .measure = static_cast<HeatSource::Measure>(measure),
                     .strength = value,
                     .voxels = voxels(labels(phrase, "label")),
                     .course = course};
    const auto lacks_density = [](const ThermalMaterial& each) { return each.density == 0; };
    if (found.measure == HeatSource::kPerMass &&
        std::ranges::any_of(scan_.model.materials, lacks_density)) {
      phrase.reject("per_mass= needs the density of every material");
    }
    if (const auto word = phrase.one("image")) {
      if (!image || !word->empty())
        phrase.reject("the word image stands alone, and needs --source-image");
      found.image = image;
    }
    place_gaussian(phrase, found);
    return found;
  }

 private:
  std::vector<double> labels(const Phrase& phrase, const char* key) const {
    std::vector<double> found;
    for (const std::string& word : phrase.all(key)) {
      if (std::ranges::count(scan_.labels, found.emplace_back(phrase.as_number(key, word, "1"))) ==
          0) {
        phrase.reject("no voxel has the label {}. The scan has {}", word, listed(scan_.labels));
      }
    }
    return found;
  }

  /// Null for no labels.
  std::shared_ptr<const Mask> voxels(const std::vector<double>& labels) {
    if (labels.empty()) return {};
    std::shared_ptr<const Mask>& mask = masks_[labels];
    if (!mask) mask = std::make_shared<Mask>(voxels_with(*scan_.model.labels, labels, monitor_));
    return mask;
  }

  HeatSite site(const Phrase& phrase, bool holds) {
    HeatSite found{.kind = HeatSite::kBoxFaces, .own = voxels(labels(phrase, "label"))};
    const std::vector<std::string> faces = phrase.all("face");
    const std::vector<double> towards = labels(phrase, "towards");
    if (!faces.empty() && !towards.empty()) phrase.reject("give face= or towards=, not both");
    for (const std::string& face : faces) {
      found.box_faces |= box_faces(phrase, lower_case(face));
      if (lower_case(face) == "exposed") found.kind = HeatSite::kExposed;
    }
    if (!faces.empty()) return found;
    if (towards.empty() && !(holds && found.own)) {
      phrase.reject("say where it acts, by face=, towards= or, for a temperature, label=");
    }
    found.kind = towards.empty() ? HeatSite::kVoxels : HeatSite::kTowards;
    found.beyond = voxels(towards);
    faced_.insert(faced_.end(), towards.begin(), towards.end());
    return found;
  }

  Points points(const Phrase& phrase, const char* key, const std::string& text,
                const char* unit) const {
    Points found;
    if (const auto column = courses_ ? courses_->find(text, unit) : std::nullopt) {
      found = *column;
    } else {
      std::array<std::vector<std::string>, 2> typed;
      for (const std::string_view pair : split(text, ";")) {
        const std::vector<std::string_view> parts = split(pair, ":");
        if (parts.size() != 2) {
          phrase.reject(
              "{}={} is no number, no course such as 0:0;60:5, and no column of --courses", key,
              text);
        }
        found.push_back(
            {phrase.as_number(key, parts[0], "s"), phrase.as_number(key, parts[1], unit)});
        for (const int i : {0, 1}) typed[i].emplace_back(parts[i]);
      }
      if (std::ranges::any_of(typed, lacks_some_units)) {
        phrase.reject("give a unit to all times of its course or to none, and likewise the values");
      }
    }
    if (found.empty()) phrase.reject("{}= has no value", key);
    if (!std::ranges::is_sorted(found, {}, &TimeCourse::Point::time))
      phrase.reject("the times of its course fall");
    return found;
  }

  /// A number, which on= and off= may switch, or a course.
  Strength strength(const Phrase& phrase, const char* key, const char* unit) const {
    const std::string text = phrase.one(key).value();
    const bool is_course = text.find(':') != std::string::npos ||
                           (!parse_number(text) && courses_ && courses_->find(text, unit));
    const std::optional<double> value = is_course ? std::nullopt : phrase.as_quantity(text, unit);
    const std::optional<double> period = phrase.number("period", "s");
    const bool is_switched = phrase.one("on") || phrase.one("off");
    if (value && !is_switched && !period) return {*value, {}};
    if (value ? period && !phrase.one("off") : is_switched) {
      phrase.reject(
          "{}", value ? "period= needs off=, or a course" : "on= and off= do not go with a course");
    }
    const Points course = value ? switched(phrase) : points(phrase, key, text, unit);
    if (!options_.duration) phrase.reject("it changes with time, and so needs --duration");
    if (period &&
        !(*period > 0 && *period >= (course.back().time - course.front().time) * (1 - 1e-9))) {
      phrase.reject("period= must be positive, and hold the whole of its course");
    }
    return {value.value_or(1), TimeCourse(course, period.value_or(0))};
  }

  static Points switched(const Phrase& phrase) {
    const double on = phrase.number("on", "s").value_or(0);
    const std::optional<double> off = phrase.number("off", "s");
    if (!off) return {{on, 0}, {on, 1}};
    if (*off <= on) phrase.reject("off= must come after on=");
    return {{on, 0}, {on, 1}, {*off, 1}, {*off, 0}};
  }

  void place_gaussian(const Phrase& phrase, HeatSource& source) const {
    Vector3 centre{};
    int given = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const std::string name{"xyz"[axis]};
      const std::optional<double> at =
          phrase.number(name, options_.coordinates == Coordinates::kVoxel ? "1" : "mm");
      const std::optional<double> own = phrase.number("sigma_" + name, "mm");
      if (!at && own) phrase.reject("sigma_{0}= needs {0}=", name);
      if (!at) continue;
      const double sigma = own.value_or(phrase.number("sigma", "mm").value_or(0));
      if (!(sigma > 1e-12 && sigma < 1e12))
        phrase.reject("{}= needs a positive sigma=, in mm", name);
      centre[axis] = *at;
      source.sigmas[axis] = sigma / scan_.geometry.sides()[axis];
      ++given;
    }
    if (given == 0 && phrase.one("sigma")) phrase.reject("sigma= needs a centre: x=, y= and z=");
    if (given % 3 != 0 && options_.coordinates >= Coordinates::kLps) {
      phrase.reject("in the patient's coordinates it needs all of x=, y= and z=");
    }
    source.centre = voxel_position(centre, options_.coordinates, scan_.geometry);
    for (int axis = 0; axis < 3; ++axis) {
      const double outside =
          std::max(-source.centre[axis], source.centre[axis] - scan_.geometry.shape[axis]);
      if (source.sigmas[axis] > 0 && outside > 3 * source.sigmas[axis] + 1e-3) {
        phrase.reject("its centre lies outside the scan. See --coordinates");
      }
    }
  }

  const ThermalScan& scan_;
  const HeatScanOptions& options_;
  Monitor& monitor_;
  std::optional<CourseTable> courses_;
  std::map<std::vector<double>, std::shared_ptr<const Mask>> masks_;
  std::vector<double> faced_;
};

}  // namespace

void read_conditions(ThermalScan& scan, const ScanOptions& preparation,
                     const HeatScanOptions& options, JobRun& run) {
  if (options.boundary.size() + options.source.size() > kMostConditions) {
    throw InputError("a model has at most {} boundaries and sources", kMostConditions);
  }
  VoxelModel& model = scan.model;
  ConditionReader reader(scan, options, run.monitor());
  for (const std::string& text : options.boundary)
    model.boundaries.push_back(reader.boundary(text));
  for (HeatBoundary& boundary : model.boundaries) {
    if (boundary.site.kind == HeatSite::kExposed) boundary.site.beyond = reader.faced();
  }
  std::shared_ptr<VolumeSource> image;
  if (options.source_image) {
    image = open_values(*options.source_image, preparation, scan.geometry,
                        run.ranks().machine_size(), run.monitor());
  }
  for (const std::string& text : options.source)
    model.sources.push_back(reader.source(text, image));
  if (image && std::ranges::count(model.sources, image, &HeatSource::image) == 0) {
    throw InputError(
        "no --source uses --source-image. If it holds W/m3, give --source 'image per_volume=1'; "
        "if W/kg, 'image per_mass=1'");
  }
}

}  // namespace voxphys
