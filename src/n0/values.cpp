#include "n0/values.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <bit>
#include <cmath>

#include "core/text/tokens.h"
#include "n0/core_text.h"
#include "n0/text.h"

namespace tenure::n0 {
namespace {

using Json = llvm::json::Value;

std::string text_of(const Json& json) { return llvm::formatv("{0}", json); }

std::string float_json(uint64_t bits) {
  const auto number = std::bit_cast<double>(bits);
  if (std::isfinite(number)) return core::text::finite_float_text(number);
  return std::isnan(number) ? R"("nan")" : number < 0 ? R"("-inf")" : R"("inf")";
}

bool read_float(const Json& json, std::vector<uint64_t>& out) {
  std::optional<double> number = json.getAsNumber();
  if (json == "inf" || json == "-inf") number = json == "inf" ? HUGE_VAL : -HUGE_VAL;
  if (json == "nan") number = std::bit_cast<double>(kNan);
  if (number) out.push_back(std::bit_cast<uint64_t>(*number));
  return number.has_value();
}

bool read_value(const Types& types, TypeId id, const Json& json, Values& out);

bool read_fields(const Types& types, List<TypeId> fields, const llvm::json::Array* list, Values& out) {
  return list != nullptr &&
         std::equal(fields.begin(), fields.end(), list->begin(), list->end(),
                    [&](TypeId field, const Json& item) { return read_value(types, field, item, out); });
}

bool read_sum(const Types& types, const Type& sum, const llvm::json::Object* object, Values& out) {
  if (object == nullptr || object->size() != 2) return false;
  const auto found = llvm::find_if(sum.constructors, [&](const Constructor& each) {
    return object->getString("constructor") == each.name;
  });
  out.words.push_back(found - sum.constructors.begin());
  return found != sum.constructors.end() &&
         read_fields(types, found->fields, object->getArray("fields"), out);
}

bool read_value(const Types& types, TypeId id, const Json& json, Values& out) {
  const Type& type = types[id];
  if (type.tag == TypeTag::Unit) return json.kind() == Json::Null;
  if (type.tag == TypeTag::F64) return read_float(json, out.words);
  if (type.tag == TypeTag::Tuple) return read_fields(types, type.parts, json.getAsArray(), out);
  if (type.tag == TypeTag::Sum) return read_sum(types, type, json.getAsObject(), out);
  if (type.tag == TypeTag::Bool) {
    out.words.push_back(json == true ? 1 : 0);
    return json.kind() == Json::Boolean;
  }
  if (type.tag == TypeTag::I64) {
    // By its digits, since the parser rounds an integer that is too large to a double.
    int64_t number = 0;
    const bool fits = json.kind() == Json::Number && !llvm::StringRef(text_of(json)).getAsInteger(10, number);
    out.words.push_back(number);
    return fits;
  }
  const llvm::json::Array* list = json.getAsArray();
  if (list == nullptr) return false;
  out.words.insert(out.words.end(), {out.elements.size(), list->size()});
  return llvm::all_of(*list, [&](const Json& item) { return read_float(item, out.elements); });
}

/// The parser recurses once for each level.
bool is_too_deep(std::string_view json) {
  size_t depth = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < json.size() && depth <= kDeepestRead; ++i) {
    if (json[i] == '\\')
      ++i;
    else if (json[i] == '"')
      is_in_string = !is_in_string;
    else if (!is_in_string && (json[i] == '[' || json[i] == '{'))
      ++depth;
    else if (!is_in_string && (json[i] == ']' || json[i] == '}') && depth != 0)
      --depth;
  }
  return depth > kDeepestRead;
}

}  // namespace

llvm::Expected<Values> read_arguments(const Program& program, std::string_view json) {
  if (is_too_deep(json)) return llvm::createStringError("they are nested deeper than any type");
  llvm::Expected<Json> parsed = llvm::json::parse(json);
  if (!parsed) return parsed.takeError();
  const List<Binding> params = program.find(program.entry)->params;
  const llvm::json::Array* list = parsed->getAsArray();
  if (list == nullptr || list->size() != params.size()) {
    return llvm::createStringError(concat("the entry takes a list of ", params.size()));
  }
  Values values;
  for (const auto [i, param] : llvm::enumerate(params)) {
    if (read_value(program.types, param.type, (*list)[i], values)) continue;
    return llvm::createStringError(concat("argument ", i, " is no ", describe(program.types, param.type)));
  }
  return values;
}

std::string json_of(const Types& types, TypeId id, List<uint64_t>& words, List<uint64_t> elements) {
  const Type& type = types[id];
  if (type.tag == TypeTag::Unit) return "null";
  if (type.tag == TypeTag::Bool) return words.consume_front() != 0 ? "true" : "false";
  if (type.tag == TypeTag::I64) return concat(static_cast<int64_t>(words.consume_front()));
  if (type.tag == TypeTag::F64) return float_json(words.consume_front());
  std::vector<std::string> items;
  if (type.tag == TypeTag::Array) {
    const uint64_t start = words.consume_front();
    for (const uint64_t element : elements.slice(start, words.consume_front()))
      items.push_back(float_json(element));
  }
  const Constructor* constructor =
      type.tag == TypeTag::Sum ? &type.constructors[words.consume_front()] : nullptr;
  for (const TypeId part : constructor != nullptr ? constructor->fields : type.parts)
    items.push_back(json_of(types, part, words, elements));
  const std::string list = concat("[", join(items), "]");
  return constructor == nullptr
             ? list
             : concat(R"({"constructor": )", text_of(constructor->name), R"(, "fields": )", list, "}");
}

}  // namespace tenure::n0
