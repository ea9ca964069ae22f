#include "heat/io/inp_outline.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace voxphys::physics::heat::inp {
namespace {

/// The instances together may repeat their parts' keywords so many times.
constexpr std::size_t kMaxInstanceCards = 2'000'000;

enum class Home { kInNoBlock, kMesh, kMaterial, kModel, kStep, kIgnored };

Home home_of(const Card& card) {
  static const auto kHomes = [] {
    std::map<std::string_view, Home> homes;
    const auto add = [&](Home home, std::string_view names) {
      for (const std::string_view name : split(names, " ")) homes[name] = home;
    };
    add(Home::kMesh, "node element nset elset surface solidsection orientation");
    add(Home::kMaterial, "conductivity density specificheat latentheat");
    add(Home::kModel, "amplitude filmproperty physicalconstants initialconditions");
    add(Home::kStep,
        "heattransfer boundary cflux dflux dsflux film sfilm cfilm radiate sradiate cradiate "
        "nodeprint output nodeoutput");
    // Output, the tuning of other solvers, and properties that conduction does not depend on.
    add(Home::kIgnored,
        "heading preprint restart print monitor fileformat timepoints nodefile elfile elprint "
        "elementoutput energyoutput energyprint energyfile contactoutput radiationoutput faceprint "
        "sectionprint integratedoutput controls solvercontrols solutiontechnique sectioncontrols "
        "assembly endassembly elastic plastic hyperelastic viscoelastic creep expansion damping "
        "electricalconductivity jouleheatfraction inelasticheatfraction depvar");
    return homes;
  }();
  // Abaqus/CAE writes it without data, which leaves the coordinates alone.
  if (card.name == "system" && !card.lines().next()) return Home::kIgnored;
  const auto found = kHomes.find(card.name);
  return found == kHomes.end() ? Home::kInNoBlock : found->second;
}

class Sorter {
 public:
  explicit Sorter(const Deck& deck) : deck_(deck) {}

  void add(const Card& card) {
    if (card.name == "part" || card.name == "instance" || card.name == "step") return open(card);
    if (card.name == "endpart" || card.name == "endinstance" || card.name == "endstep") {
      if (open_ == nullptr || "end" + open_->head->name != card.name) {
        deck_.refuse(card.written, "{} has no beginning", card.written);
      }
      open_ = nullptr;
    } else if (card.name == "material") {
      outline_.materials.push_back({&card});
    } else {
      place(card);
    }
  }

  Outline finish() && {
    require_closed();
    std::size_t total = 0;
    for (Block& instance : std::span(outline_.instances).subspan(1)) {
      instance.head->allow({"name", "part"});
      const std::string_view name = instance.head->require("part");
      const auto part = parts_.find(key_of(name));
      if (part == parts_.end()) deck_.refuse(name, "there is no part {}", shown(name));
      const Cards& cards = part->second.cards;
      total += cards.size();
      if (total > kMaxInstanceCards) {
        deck_.refuse(name, "the instances have more than {} keywords", kMaxInstanceCards);
      }
      instance.cards.insert(instance.cards.begin(), cards.begin(), cards.end());
    }
    return std::move(outline_);
  }

 private:
  void require_closed() const {
    if (open_ == nullptr) return;
    const std::string_view head = open_->head->written;
    deck_.refuse(head, "{} has no *END {}", head, head.substr(1));
  }

  void open(const Card& card) {
    require_closed();
    if (card.name == "part") {
      const auto [part, is_new] = parts_.try_emplace(key_of(card.require("name")), Block{&card});
      if (!is_new) deck_.refuse(card.written, "a part has this name already");
      open_ = &part->second;
    } else {
      open_ =
          &(card.name == "step" ? outline_.steps : outline_.instances).emplace_back(Block{&card});
    }
  }

  void place(const Card& card) {
    const bool in_step = open_ != nullptr && open_->head->name == "step";
    switch (home_of(card)) {
      case Home::kMesh:
        return (open_ == nullptr || in_step ? outline_.instances[0] : *open_)
            .cards.push_back(&card);
      case Home::kMaterial:
        if (outline_.materials.empty())
          deck_.refuse(card.written, "{} follows no *MATERIAL", card.written);
        return outline_.materials.back().cards.push_back(&card);
      case Home::kStep:
        if (in_step) return open_->cards.push_back(&card);
        if (card.name != "boundary" || open_ != nullptr || !outline_.steps.empty()) {
          deck_.refuse(card.written, "{} belongs inside a *STEP", card.written);
        }
        return outline_.model.push_back(&card);
      case Home::kModel:
        return outline_.model.push_back(&card);
      case Home::kInNoBlock:
        deck_.refuse(card.written, "the keyword {} is not supported, and might change the result",
                     shown(card.written));
      case Home::kIgnored:
        return;
    }
  }

  const Deck& deck_;
  Outline outline_;
  std::map<std::string, Block> parts_;
  /// The part, instance or step that has not ended.
  Block* open_ = nullptr;
};

}  // namespace

Outline outline_of(const Deck& deck) {
  Sorter sorter(deck);
  for (const Card& card : deck.cards()) sorter.add(card);
  return std::move(sorter).finish();
}

Cards named(const Cards& cards, std::string_view name) {
  Cards found;
  for (const Card* card : cards) {
    if (card->name == name) found.push_back(card);
  }
  return found;
}

}  // namespace voxphys::physics::heat::inp
