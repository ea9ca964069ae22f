#include "heat/io/inp_steps.hpp"

#include <algorithm>
#include <set>

#include "heat/io/inp_properties.hpp"
#include "heat/mesh/increment_clock.hpp"

namespace voxphys::physics::heat::inp {
namespace {

using fem::Load;
using List = std::vector<std::uint32_t>;

/// More increments than this are taken for a mistake in the deck.
constexpr double kMaxIncrements = 1e7;
/// The degree of freedom that is the temperature. CalculiX also calls it 0.
constexpr double kTemperature = 11;

struct LoadKeyword {
  enum Target { kNodes, kElements, kSurface };

  std::string_view name;
  Load::Law law;
  Target target;
};

constexpr auto kLoadKeywords = std::to_array<LoadKeyword>({
    {"cflux", Load::kFlux, LoadKeyword::kNodes},
    {"dflux", Load::kFlux, LoadKeyword::kElements},
    {"dsflux", Load::kFlux, LoadKeyword::kSurface},
    {"cfilm", Load::kFilm, LoadKeyword::kNodes},
    {"film", Load::kFilm, LoadKeyword::kElements},
    {"sfilm", Load::kFilm, LoadKeyword::kSurface},
    {"cradiate", Load::kRadiation, LoadKeyword::kNodes},
    {"radiate", Load::kRadiation, LoadKeyword::kElements},
    {"sradiate", Load::kRadiation, LoadKeyword::kSurface},
});

/// Many steps may load the same targets, and then share one list.
class TargetPool {
 public:
  fem::Targets share(List list) {
    if (!std::ranges::is_sorted(list)) std::ranges::sort(list);
    auto targets = std::make_shared<const List>(std::move(list));
    return targets->size() < kMinShared ? targets : *lists_.insert(targets).first;
  }

 private:
  static constexpr std::size_t kMinShared = 64;

  struct ByContent {
    bool operator()(const fem::Targets& a, const fem::Targets& b) const { return *a < *b; }
  };

  std::set<fem::Targets, ByContent> lists_;
};

/// The cards of one keyword by their NAME, each read when it is first asked for.
template <class Value>
class Library {
 public:
  Library(const Cards& cards, Value (*read)(const Card&)) : read_(read) {
    for (const Card* card : cards) {
      if (!entries_.try_emplace(key_of(card->require("name")), card, nullptr).second) {
        card->deck->refuse(card->written, "another {} has this name", card->written);
      }
    }
  }

  /// Null if there is none.
  std::shared_ptr<const Value> find(std::string_view name) {
    const auto found = entries_.find(key_of(name));
    if (found == entries_.end()) return {};
    auto& [card, value] = found->second;
    if (!value) value = std::make_shared<const Value>(read_(*card));
    return value;
  }

 private:
  Value (*read_)(const Card&);
  std::map<std::string, std::pair<const Card*, std::shared_ptr<const Value>>> entries_;
};

class HistoryReader {
 public:
  HistoryReader(const Deck& deck, const Outline& outline, Names& names, fem::MeshModel& model)
      : deck_(deck),
        names_(names),
        model_(model),
        amplitudes_(named(outline.model, "amplitude"), read_amplitude),
        films_(named(outline.model, "filmproperty"), read_film_property) {
    for (const Card* card : named(outline.model, "physicalconstants")) {
      if (card->find("absolute zero")) absolute_zero_ = card->number("absolute zero");
      if (card->find("stefan boltzmann")) stefan_boltzmann_ = card->number("stefan boltzmann");
    }
    model.absolute_zero = absolute_zero_.value_or(0);
  }

  void add_initial(const Card& card) {
    card.allow({"type"});
    card.require("type");
    card.choice("type", {"temperature"});
    List nodes;
    Lines lines = card.lines();
    while (std::optional<Line> line = lines.next()) {
      if (line->finished()) continue;
      nodes.clear();
      names_.add(Kind::kNode, line->field(), nodes, 0, false);
      const double temperature = line->optional_number().value_or(0);
      for (const std::uint32_t node : nodes) model_.initial_temperatures[node] = temperature;
    }
  }

  void add_prescribed(const Card& card, fem::Step& step) {
    card.allow({"op", "amplitude", "type"});
    card.choice("type", {"displacement"});
    step.releases_prescribed |= card.choice("op", {"mod", "new"}) == 1;
    const auto scale = amplitude(card, "amplitude");
    // Consecutive lines of one value make one condition.
    List nodes;
    double value = 0;
    const auto flush = [&] {
      if (!nodes.empty())
        step.prescribed.push_back({pool_.share(std::exchange(nodes, {})), {value, scale}});
    };
    Lines lines = card.lines();
    while (std::optional<Line> line = lines.next()) {
      if (line->finished()) continue;
      const std::string_view name = line->field();
      if (!holds_temperature(*line)) continue;
      const double temperature = line->optional_number().value_or(0);
      line->finish("nodes, two degrees of freedom and a temperature");
      if (temperature != value) flush();
      value = temperature;
      names_.add(Kind::kNode, name, nodes, 0, false);
    }
    flush();
  }

  void add_loads(const Card& card, const LoadKeyword& keyword, fem::Step& step) {
    const std::string_view own = keyword.law == Load::kFlux   ? "amplitude"
                                 : keyword.law == Load::kFilm ? "film amplitude"
                                                              : "radiation amplitude";
    card.allow({"op", "amplitude", own});
    const Load form{
        .keyword = static_cast<int>(&keyword - kLoadKeywords.data()),
        .law = keyword.law,
        .strength = {0, amplitude(card, own)},
        .sink = {0, keyword.law == Load::kFlux ? nullptr : amplitude(card, "amplitude")}};
    if (card.choice("op", {"mod", "new"}) == 1) step.cleared_keywords.push_back(form.keyword);
    // Consecutive lines that differ only in their targets make one load.
    Load last = form;
    List all;
    const auto flush = [&] {
      if (!all.empty()) step.loads.emplace_back(last).targets = pool_.share(std::exchange(all, {}));
    };
    const auto values = [](const Load& load) {
      return std::tie(load.surface, load.site, load.strength.value, load.sink.value, load.film);
    };
    Lines lines = card.lines();
    while (std::optional<Line> line = lines.next()) {
      if (line->finished()) continue;
      Load load = form;
      List targets;
      const double area = read_targets(*line, keyword, load, targets);
      read_magnitudes(*line, load);
      load.strength.value *= area;
      if (values(load) != values(last)) flush();
      last = std::move(load);
      all.insert(all.end(), targets.begin(), targets.end());
    }
    flush();
  }

 private:
  std::shared_ptr<const fem::Amplitude> amplitude(const Card& card, std::string_view parameter) {
    if (!card.find(parameter)) return {};
    const std::string_view name = card.require(parameter);
    auto found = amplitudes_.find(name);
    if (!found) deck_.refuse(name, "there is no amplitude {}", shown(name));
    return found;
  }

  /// Reads the degrees of freedom. Those of motion have no bearing on conduction.
  bool holds_temperature(Line& line) const {
    const std::string_view field = line.field();
    const std::string key = key_of(field);
    if (key == "encastre" || key == "pinned" || key.ends_with("symm")) return false;
    if (field.empty()) deck_.refuse(line.text(), "the degree of freedom is missing");
    const double first = deck_.number(field);
    const double given = line.optional_number().value_or(0);
    const double last = given == 0 ? first : given;
    if (first >= 1 && first <= last && last <= 6) return false;
    if (first > last || (last != 0 && last != kTemperature)) {
      deck_.refuse(field,
                   "the temperature is degree of freedom 11, as in \"nodes, 11, 11, value\"");
    }
    return true;
  }

  /// Reads two fields. Returns the area that a node stands for, or 1.
  double read_targets(Line& line, const LoadKeyword& keyword, Load& load, List& targets) {
    const std::string_view name = line.field();
    if (keyword.target == LoadKeyword::kNodes) {
      names_.add(Kind::kNode, name, targets);
      const std::optional<double> second = line.optional_number();
      if (load.law != Load::kFlux && second.value_or(1) >= 0) return second.value_or(1);
      if (second.value_or(0) == 0 || second == kTemperature) return 1;
      deck_.refuse(line.text(), "the second field must be {}",
                   load.law == Load::kFlux ? "the degree of freedom 11" : "a positive area");
    }
    const std::string_view type = line.field();
    const std::string key = key_of(type);
    const std::string_view letter = std::array{"s", "f", "r"}[load.law];
    const bool on_elements = keyword.target == LoadKeyword::kElements;
    load.site = Load::kFaces;
    if (key == letter) {
      const Names::Surface& surface = names_.surface(name);
      // CalculiX takes a surface as short for its faces.
      load.surface = on_elements ? 0 : surface.number;
      targets = *surface.faces;
    } else if (on_elements && key == "bf" && load.law == Load::kFlux) {
      load.site = Load::kElements;
      names_.add(Kind::kElement, name, targets);
    } else if (on_elements && key.size() == 2 && key.starts_with(letter)) {
      names_.add_faces(name, type, targets);
    } else {
      deck_.refuse(line.text(), "the type of load {} is not supported", shown(type));
    }
    return 1;
  }

  void read_magnitudes(Line& line, Load& load) {
    double& strength = load.strength.value;
    if (load.law == Load::kFlux) {
      strength = line.optional_number().value_or(0);
      return line.finish("a target, a type and a flux");
    }
    load.sink.value = line.optional_number().value_or(0);
    if (load.law == Load::kFilm) {
      load.film = films_.find(Line(line).field());
      strength = load.film ? (line.field(), 1) : line.number("the film coefficient");
      if (strength < 0) deck_.refuse(line.text(), "the film coefficient is negative");
      return line.finish("a target, a type, a sink temperature and a film coefficient");
    }
    if (!absolute_zero_ || !(stefan_boltzmann_ > 0)) {
      deck_.refuse(line.text(),
                   "radiation needs *PHYSICAL CONSTANTS with ABSOLUTE ZERO and STEFAN BOLTZMANN");
    }
    const double emissivity = line.number("the emissivity");
    if (emissivity < 0 || emissivity > 1)
      deck_.refuse(line.text(), "an emissivity lies from 0 to 1");
    if (!load.sink.amplitude && load.sink.value < *absolute_zero_) {
      deck_.refuse(line.text(), "the surroundings are below absolute zero");
    }
    if (load.strength.amplitude && load.strength.amplitude->absolute) {
      deck_.refuse(line.text(), "an emissivity takes only a relative amplitude");
    }
    strength = emissivity * *stefan_boltzmann_;
    line.finish("a target, a type, a sink temperature and an emissivity");
  }

  const Deck& deck_;
  Names& names_;
  fem::MeshModel& model_;
  TargetPool pool_;
  Library<fem::Amplitude> amplitudes_;
  Library<fem::Curve> films_;
  std::optional<double> absolute_zero_, stefan_boltzmann_;
};

/// Abaqus chooses a transient step's increments only under DELTMX, and CalculiX always.
void read_procedure(const Card& card, bool calculix, fem::Step& step) {
  card.allow({"steady state", "direct", "deltmx", "end", "solver", "mxdem"});
  // The first increment, the period, the minimum and maximum increments, and the settled rate.
  std::array<double, 5> given{};
  std::optional<Line> line = card.lines().next();
  for (double& each : given) each = line ? line->optional_number().value_or(0) : 0;
  const double change = card.number("deltmx").value_or(0);
  if (std::ranges::min(given) < 0 || change < 0) {
    card.deck->refuse(card.written, "{} has a negative time or limit", card.written);
  }
  step.steady = card.find("steady state").has_value();
  fem::Incrementation& plan = step.increments;
  plan.period = given[1] > 0 ? given[1] : 1;
  plan.first = given[0] > 0 ? std::min(given[0], plan.period) : plan.period;
  plan.automatic = !card.find("direct") && (step.steady || change > 0 || calculix);
  plan.minimum = std::min(plan.first, given[2] > 0 ? given[2] : 1e-5 * plan.period);
  if (given[3] > 0) plan.maximum = given[3];
  if (change > 0 && !step.steady) plan.max_change = change;
  if (card.choice("end", {"period", "ss"}) == 1 && !step.steady) step.settled_rate = given[4];
}

fem::Step begin_step(const Block& block, std::size_t number, bool calculix,
                     std::optional<double> time_step) {
  const Card& head = *block.head;
  head.allow({"name", "inc", "incf", "amplitude", "nlgeom", "unsymm", "extrapolation", "solver",
              "convert sdi"});
  const Cards procedures = named(block.cards, "heattransfer");
  if (procedures.size() != 1) head.deck->refuse(head.written, "a step needs one *HEAT TRANSFER");
  fem::Step step{.name = head.find("name") ? std::string(head.require("name"))
                                           : std::to_string(number)};
  read_procedure(*procedures.front(), calculix, step);
  step.ramp =
      head.find("amplitude") ? head.choice("amplitude", {"step", "ramp"}) == 1 : step.steady;
  fem::Incrementation& plan = step.increments;
  double maximum = std::clamp(head.number("inc").value_or(kMaxIncrements), 1.0, kMaxIncrements);
  if (time_step && !step.steady) {
    plan = {plan.period, std::min(*time_step, plan.period)};
    maximum = kMaxIncrements;
  }
  const double fewest = fem::increments_in(plan.period, plan.automatic ? plan.maximum : plan.first);
  if (fewest > maximum && step.settled_rate == 0) {
    head.deck->refuse(head.written, "the step takes {:.0f} increments, but {} allows {:.0f}",
                      fewest, maximum < kMaxIncrements ? "its INC" : "voxphys", maximum);
  }
  step.max_increments = static_cast<std::int64_t>(maximum);
  return step;
}

}  // namespace

void read_history(const Deck& deck, const Outline& outline, Names& names,
                  std::optional<double> time_step, fem::MeshModel& model, Monitor& monitor) {
  if (outline.steps.empty()) refuse(deck.path(), "it has no *STEP");
  HistoryReader reader(deck, outline, names, model);
  model.initial_temperatures.assign(model.mesh.node_count(), 0);
  for (const Card* card : named(outline.model, "initialconditions")) reader.add_initial(*card);
  for (const Block& block : outline.steps) {
    fem::Step step = begin_step(block, model.steps.size() + 1,
                                model.mesh.blocks.front().type.calculix, time_step);
    for (const Card* card : block.cards) {
      monitor.check();
      const auto* keyword = std::ranges::find(kLoadKeywords, card->name, &LoadKeyword::name);
      if (keyword != kLoadKeywords.end()) reader.add_loads(*card, *keyword, step);
      if (card->name == "boundary") reader.add_prescribed(*card, step);
    }
    if (model.steps.empty() && !step.releases_prescribed) {
      fem::Step before;
      for (const Card* card : named(outline.model, "boundary"))
        reader.add_prescribed(*card, before);
      step.prescribed.insert(step.prescribed.begin(), before.prescribed.begin(),
                             before.prescribed.end());
    }
    model.steps.push_back(std::move(step));
  }
}

}  // namespace voxphys::physics::heat::inp
