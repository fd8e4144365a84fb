#pragma once

#include "codegen/ir/builder.h"

/// The code for each kind of instruction, and for what they share.
namespace tenure::codegen {

/// An instruction whose places have been found.
struct Operation {
  Op op;
  /// Those passed by value are the operation's own. Only loans may be changed by what it does.
  List<Datum> operands;
  /// It has the result's type. If it is in memory, the result may be built there.
  Datum result;
  const Function& function;
  const Instruction& instruction;
};

/// Any operation but `end`. Gives its result, wherever that is.
Datum emit_operation(Builder& b, const Operation& operation);

// scalars.cpp
Value* emit_scalar_operation(Builder& b, const Operation& operation);
Datum emit_cast(Builder& b, const Datum& from, TypeId to);

// enums.cpp
Datum make_variant(Builder& b, const Datum& wanted, uint32_t variant, List<Datum> fields);
Value* discriminant_of(Builder& b, const Datum& value);
void switch_on_variant(Builder& b, const Datum& value, llvm::function_ref<BasicBlock*(uint32_t)> target);

// slices.cpp
Datum checked_element(Builder& b, const Datum& list, Value* index);
Datum checked_range(Builder& b, const Datum& list, TypeId slice, Value* start, Value* end);
void check_range(Builder& b, Value* start, Value* end, Value* length);
void swap_places(Builder& b, const Datum& first, const Datum& second);
void fill_elements(Builder& b, Value* first, Value* count, const Datum& value);
Datum emit_slice_operation(Builder& b, const Operation& operation);

// buffer_operations.cpp
Datum buffer_elements(Builder& b, const Datum& buffer);
Datum emit_buffer_operation(Builder& b, const Operation& operation);

// boxes.cpp
Datum new_box(Builder& b, TypeId box, const Datum& content);
/// Frees a box whose content is gone.
void free_box(Builder& b, const Datum& box);
/// Gives up a handle of an Rc or an Arc, and says whether it was the last.
Value* release_strong(Builder& b, const Datum& box);
Datum emit_unsize(Builder& b, const Operation& operation);
Datum emit_share_operation(Builder& b, const Operation& operation);

// cells.cpp
Datum emit_cell_operation(Builder& b, const Operation& operation);

// freeing.cpp
/// Drops a value whose type has no glue.
void free_value(Builder& b, const Datum& value);
void free_elements(Builder& b, Value* first, TypeId element, Value* count);
/// Begins a function of one parameter and no result: if the stack is low, it calls itself on a fresh one.
void guard_stack(Builder& b, const Signature& signature, const Datum& argument);

// calls.cpp
/// Inlines the function if its plan says so. `wanted` is as an Operation's `result`.
Datum call_function(Builder& b, FunctionId function, List<Datum> arguments, const Datum& wanted);
Datum call_through(Builder& b, const Callee& callee, List<Datum> arguments, const Datum& wanted,
                   bool gives_place = false);
/// The parameters of the function being written.
llvm::SmallVector<Datum, 4> receive_arguments(Builder& b, const Signature& signature);
/// Where it may build its result, as an Operation's `result`.
Datum result_place(Builder& b, const Signature& signature);
void emit_return(Builder& b, const Signature& signature, const Datum& value);
void emit_unwind(Builder& b, const Signature& signature);
/// Writes the whole of a function whose work is `body`, given its arguments and where its result may go.
void define_with(Builder& b, const Signature& signature,
                 llvm::function_ref<Datum(List<Datum>, const Datum&)> body);
Datum emit_dispatch(Builder& b, const Function& dispatch, List<Datum> arguments, const Datum& wanted);

// frame.cpp
/// Writes the body of a function, as if called here. A panic that leaves it takes the builder's edge.
Datum emit_body(Builder& b, FunctionId function, List<Datum> arguments, const Datum& wanted);

// constants.cpp
Datum emit_literal(Builder& b, const Literal& literal, TypeId type);
llvm::GlobalVariable* constant_data(Unit& unit, ConstantId constant, TypeId type);

}  // namespace tenure::codegen
