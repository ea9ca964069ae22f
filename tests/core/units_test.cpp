#include "core/units.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/text.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

struct Spelling {
  const char* text;
  const char* unit;
  double value;
};

TEST(Units, SpellingsGiveTheVeryNumberThatWouldBeTyped) {
  constexpr Spelling kSpellings[] = {{"60.7um", "mm", 0.0607},
                                     {"60.7 µm", "mm", 0.0607},
                                     {"60.7 Microns", "mm", 0.0607},
                                     {"2in", "mm", 50.8},
                                     {"0.1nm", "angstrom", 1},
                                     {"8.748GPa", "MPa", 8748},
                                     {"8.748 gpa", "MPa", 8748},
                                     {"5 MPA", "MPa", 5},
                                     {"5 mpa", "MPa", 5},
                                     {"5 N/mm²", "MPa", 5},
                                     {"5 kN/mm^2", "MPa", 5000},
                                     {"5 N mm-2", "MPa", 5},
                                     {"1e9Pa", "MPa", 1000},
                                     {"1 mmHg", "Pa", 133.322387415},
                                     {"2 Nm", "N mm", 2000},
                                     {"2 Nmm", "N mm", 2},
                                     {"1%", "1", 0.01},
                                     {"7000 µε", "1", 0.007},
                                     {"90°", "deg", 90},
                                     {"2 W/(m K)", "W/m/K", 2},
                                     {"2 W/m·K", "W/m/K", 2},
                                     {"2 W/mK", "W/m/K", 2},
                                     {"2 W/m°C", "W/m/K", 2},
                                     {"2 W m⁻¹ K⁻¹", "W/m/K", 2},
                                     {"2 mW/cm-K", "W/m/K", 0.2},
                                     {"3.6 kJ/kgK", "J/kg/K", 3600},
                                     {"1.06 g/cm³", "kg/m3", 1060},
                                     {"3.5 cP", "Pa s", 0.0035},
                                     {"3.5 mPa.s", "Pa s", 0.0035},
                                     {"300 ml/min", "mL/s", 5},
                                     {"5 ML_S", "mL/s", 5},
                                     {"0.6 1/min", "1/s", 0.01},
                                     {"6 ml/min/100g", "mL/s/kg", 1},
                                     {"310.15K", "degC", 37},
                                     {"98.6 °F", "degC", 37},
                                     {"-5 deg C", "degC", -5},
                                     {"250mW", "W", 0.25},
                                     {"2MW", "W", 2e6},
                                     {"2 h", "min", 120},
                                     {"+7", "mm", 7}};
  for (const auto& [text, unit, value] : kSpellings) {
    EXPECT_EQ(parse_quantity(text, unit), value) << text;
  }
}

TEST(Units, OtherDimensionsAndUnclearSpellingsAreRefused) {
  constexpr std::pair<const char*, const char*> kWrong[] = {
      {"5 N/mm", "MPa"},   {"5 N/MM", "MPa"}, {"5 Nmm", "MPa"},    {"1mm", "1"},
      {"1deg", "1"},       {"5mw", "W"},      {"5 furlong", "mm"}, {"5 mm/", "mm"},
      {"3 mpa s", "Pa s"}, {"5kg", "N"},      {"5 mm22", "mm"},    {"5 ml/min/1000g", "mL/s/kg"},
      {"1e308GPa", "Pa"}};
  for (const auto& [text, unit] : kWrong) {
    EXPECT_THROW(parse_quantity(text, unit), InputError) << text;
  }
  for (const char* text : {"", "mm", "+-5", "1,5mm", "nan", "5 100mm"}) {
    EXPECT_FALSE(parse_quantity(text, "mm")) << text;
  }
  EXPECT_FALSE(parse_number("+-5"));
}

TEST(Units, ConvertingThereAndBackChangesNothing) {
  const std::vector<std::vector<const char*>> kinds{
      {"Pa", "GPa", "psi", "mmHg", "dyn/cm2"}, {"K", "°C", "°F"}, {"L/min", "m3/h", "µL/ms"}};
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto& units = kinds[random() % kinds.size()];
    const char* one = units[random() % units.size()];
    const char* other = units[random() % units.size()];
    const double number = std::uniform_real_distribution(1.0, 1e3)(random);
    EXPECT_NEAR(conversion(other, one)(conversion(one, other)(number)), number, 1e-10);
  }
}

}  // namespace
}  // namespace voxphys
