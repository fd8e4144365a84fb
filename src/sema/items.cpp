#include "sema/items.h"

#include "base/text.h"
#include "sema/names/modules.h"

namespace tenure::sema {

const ast::Attribute* Item::attribute(std::string_view attribute_name) const {
  return syntax == nullptr ? nullptr : find_attribute(syntax->attributes, attribute_name);
}

std::string Item::qualified_name() const {
  if (parent == nullptr) {
    const Symbol module_name = module == nullptr ? Symbol() : module->file->name;
    return module_name.empty() ? concat(name) : concat(module_name, "::", name);
  }
  const auto* impl = parent->try_as<Impl>();
  if (impl == nullptr || impl->args.empty()) return concat(parent->name, "::", name);
  Ty self = impl->args[0];
  return concat(self->is(TypeKind::Adt) ? concat(self->item<Adt>().name) : to_string(self), "::", name);
}

const Item* Trait::member(Symbol member_name) const { return find_named(members, member_name); }

}  // namespace tenure::sema
