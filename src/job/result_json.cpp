#include "job/result_json.hpp"

#include <nlohmann/json.hpp>

#include "io/file/output_folder.hpp"
#include "io/file/stored_result.hpp"

namespace voxphys {
namespace {

Json json_of_value(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNull:
      return nullptr;
    case Value::Kind::kFlag:
      return value.integer != 0;
    case Value::Kind::kInteger:
      return value.integer;
    case Value::Kind::kNumber:
      return value.number;
    case Value::Kind::kText:
      return value.text;
    case Value::Kind::kRecord:
      return json_of(value.members);
    case Value::Kind::kList:
      break;
  }
  Json list = Json::array();
  for (const Value& item : value.items) list.push_back(json_of_value(item));
  return list;
}

}  // namespace

Json json_of(const Keys& keys) {
  Json object = Json::object();
  for (const Key& each : keys) {
    if (each.present) object[each.name] = json_of_value(each.value);
  }
  return object;
}

Value value_from(const Json& json) {
  if (json.is_boolean()) return Value::of_flag(json.get<bool>());
  if (json.is_number_integer()) return Value::of_integer(json.get<std::int64_t>());
  if (json.is_number()) return Value::of_number(json.get<double>());
  if (json.is_string()) return Value::of_text(json.get_ref<const std::string&>());
  if (!json.is_structured()) return {};
  Value value = json.is_array() ? Value::of_list({}) : Value::of_record({});
  for (const auto& [name, item] : json.items()) {
    (json.is_array() ? value.items.emplace_back()
                     : value.members.emplace_back(name, "", "").value) = value_from(item);
  }
  return value;
}

std::string json_text(const Keys& keys) {
  return json_text(json_of(keys));
}

std::string json_line(const Value& value) {
  return json_of_value(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Named<std::string> commit(OutputFolder& folder, const Keys& keys) {
  Json json = json_of(keys);
  folder.commit(json);
  Named<std::string> checksums;
  for (const auto& [name, checksum] : json["checksums"].items()) {
    checksums.emplace_back(name, checksum.get<std::string>());
  }
  return checksums;
}

}  // namespace voxphys
