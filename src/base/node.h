#pragma once

#include <cassert>

namespace tenure {

/// Checked downcasts for the base of a tree's nodes. The base has a `kind`, each node a `kKind`.
template <typename Base>
struct NodeCasts {
  template <typename Node>
  [[nodiscard]] bool is() const {
    return static_cast<const Base*>(this)->kind == Node::kKind;
  }
  template <typename Node>
  [[nodiscard]] const Node& as() const {
    assert(is<Node>());
    return static_cast<const Node&>(*this);
  }
  template <typename Node>
  Node& as() {
    assert(is<Node>());
    return static_cast<Node&>(*this);
  }
  template <typename Node>
  [[nodiscard]] const Node* try_as() const {
    return is<Node>() ? &as<Node>() : nullptr;
  }
  template <typename Node>
  Node* try_as() {
    return is<Node>() ? &as<Node>() : nullptr;
  }
};

/// Gives a node its `kKind`.
template <typename Base, auto Kind>
struct NodeOf : Base {
  static constexpr auto kKind = Kind;
  NodeOf() { this->kind = Kind; }
};

}  // namespace tenure
