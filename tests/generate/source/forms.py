"""Calls of the library and of the prelude that give views, or values that hold them. `$` is the subject."""

from collections.abc import Callable
from dataclasses import dataclass

from model import Type


@dataclass(frozen=True)
class Form:
    text: str
    # The result's type, from the subject's type arguments.
    result: Callable[..., Type]
    feature: str
    changes_subject: bool = False
    # Otherwise the result only holds what the subject does.
    views_subject: bool = True


def of(kind: str, *parts: Type) -> Type:
    return Type(kind, parts)


def shared(target: Type) -> Type:
    return target.view(False)


def exclusive(target: Type) -> Type:
    return target.view(True)


LIBRARY, ITERATORS, TRAITS, OWN = "library calls", "iterators", "traits", "generics"

FORMS: dict[str, list[Form]] = {
    "Vec": [
        Form("$.first()", lambda t: of("Option", shared(t)), LIBRARY),
        Form("$.last_mut()", lambda t: of("Option", exclusive(t)), LIBRARY, True),
        Form("$.pop()", lambda t: of("Option", t), LIBRARY, True, False),
        Form("$.drain(..).collect()", lambda t: of("Vec", t), ITERATORS, True, False),
        Form("$.iter().rev().collect()", lambda t: of("Vec", shared(t)), ITERATORS),
        Form("$.iter().filter(|x| coin(digest(x))).collect()", lambda t: of("Vec", shared(t)), ITERATORS),
        Form("$.iter().max_by_key(|x| digest(x))", lambda t: of("Option", shared(t)), ITERATORS),
        Form("(1i64..).zip($.iter()).collect()", lambda t: of("Map", shared(t)), ITERATORS),
        Form("$.iter_mut().map(pass).skip(1).collect()", lambda t: of("Vec", exclusive(t)), ITERATORS, True),
        Form("walk(&$).collect()", lambda t: of("Vec", shared(t)), ITERATORS),
        Form("walk_mut(&mut $).collect()", lambda t: of("Vec", exclusive(t)), ITERATORS, True),
        Form("ends(&mut $)", lambda t: of("Option", of("tuple", exclusive(t), exclusive(t))), OWN, True),
    ],
    "Option": [
        Form("$.as_ref()", lambda t: of("Option", shared(t)), LIBRARY),
        Form("$.as_mut()", lambda t: of("Option", exclusive(t)), LIBRARY, True),
        Form("$.take()", lambda t: of("Option", t), LIBRARY, True, False),
        Form("$.iter_mut().collect()", lambda t: of("Vec", exclusive(t)), ITERATORS, True),
    ],
    "Pair": [
        Form("$.part()", lambda a, b: shared(a), TRAITS),
        Form("by_bound(&$)", lambda a, b: shared(a), TRAITS),
        Form("by_dyn(&$)", lambda a, b: shared(a), TRAITS),
        Form("by_closure(&$, |pair| &pair.b)", lambda a, b: shared(b), OWN),
        Form("both(&mut $)", lambda a, b: of("tuple", exclusive(a), exclusive(b)), OWN, True),
    ],
    "Map": [
        Form("$.get(&1)", lambda t: of("Option", shared(t)), LIBRARY),
        Form("$.get_mut(&2)", lambda t: of("Option", exclusive(t)), LIBRARY, True),
        Form("$.remove(&1)", lambda t: of("Option", t), LIBRARY, True, False),
        Form("$.values().collect()", lambda t: of("Vec", shared(t)), ITERATORS),
        Form("$.values_mut().collect()", lambda t: of("Vec", exclusive(t)), ITERATORS, True),
    ],
    "List": [
        Form("$.items()", lambda t: of("Vec", shared(t)), OWN),
        Form("$.last_mut()", lambda t: of("Option", exclusive(t)), OWN, True),
        Form("$.pop()", lambda t: of("Option", t), OWN, True, False),
    ],
    "Rc": [Form("Rc::clone(&$)", lambda t: of("Rc", t), LIBRARY, False, False)],
    "Watch": [Form("$.seen()", shared, OWN, False, False)],
}

# `{0}` and `{1}` are values of the first and last type argument.
CONSTRUCTORS = {
    "Box": ["Box::new({0})"],
    "Rc": ["Rc::new({0})"],
    "Locked": ["Locked::new({0})"],
    "Vec": ["Vec::<{types}>::new()", "Vec::from([{0}])", "Vec::from([{0}, {1}])", "Vec::from([{0}, {1}])"],
    "Map": ["BTreeMap::<i64, {types}>::new()", "map_of({0}, {1})", "map_of({0}, {1})"],
    "List": ["List::<{types}>::new()", "List::new().with({0}).with({1})", "List::new().with({0})"],
    "Option": ["None::<{types}>", "Some({0})", "Some({0})"],
    "tuple": ["({0}, {1})"],
    "Pair": ["Pair {{ a: {0}, b: {1} }}"],
    "Either": ["Either::<{types}>::Left({0})", "Either::<{types}>::Right({1})", "Either::<{types}>::Neither"],
}

# `{part}` and `{whole}` are values of the subject's type argument and of its type.
CHANGES = {
    "i64": ["{0} += 1;"],
    "String": ["{0}.push('x');"],
    "Vec": [
        "{0}.push({part});",
        "{0}.insert(0, {part});",
        "{0}.truncate(1);",
        "{0}.reverse();",
        "{0}.retain(|x| coin(digest(x)));",
        "if {0}.len() > 0 {{ {0}[0] = {part}; }}",
    ],
    "Option": ["eat({0}.replace({part}));"],
    "Map": ["eat({0}.insert(2, {part}));", "{0}.entry(3).or_insert({part});"],
    "List": ["{0}.push({part});"],
    "Locked": ["{0}.set({part});", "{0}.update(|inout x| put(&mut x, {part}));"],
}
