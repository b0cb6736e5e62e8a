"""Runs a verb on each response of a DataArray, Dataset or DataTree."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import xarray as xr

from xregr.inputs.alignment import with_time_named_as
from xregr.inputs.datasets import (
    NothingToReduce,
    helpers,
    named_variable,
    responses,
    sample_dims,
    with_cell_measure,
    with_helpers,
)
from xregr.inputs.options import Data, Options, Predictors
from xregr.inputs.preparation import Inputs
from xregr.time.bounds import with_bounds
from xregr.time.dims import time_coordinate, time_dim

Result = xr.DataArray | xr.Dataset

#: As x, stands for each response.
ITSELF: Any = object()
#: The options that, like x, may be a tree if y is one.
_BY_NODE = ("given", "noise", "null")


def over_responses(
    solve: Callable[[Inputs, Options], Result], y: Data, x: Predictors | None, options: Options
) -> Any:
    if isinstance(y, xr.DataTree):

        def each(node: xr.Dataset, path: str) -> Any:
            timed = not _is_static(node, y)
            own = {name: at_node(getattr(options, name), path, name, timed) for name in _BY_NODE}
            predictors = at_node(x, path, "x", timed)
            return over_responses(solve, node, predictors, replace(options, **own))

        return map_paths(each, y, keep_rest=options.keep_shape)
    if isinstance(y, xr.DataArray):
        return solve(inputs_of(y, y, x, options), options)

    by_name = isinstance(x, xr.Dataset) and not options.several and len(responses(x)) > 1
    by_area = isinstance(options.weights, str) and options.weights == "area"
    weights = None if by_area else options.weights
    used = names_in([None if by_name else x, options.given, weights, options.by], y)
    results = {}
    source = with_bounds(y)
    dims = _dataset_dims(source, x, options)
    options = _resolved(options, y, dims)
    for name, response in responses(source, () if options.dim is ... else dims, used).items():
        try:
            results[name] = solve(inputs_of(source, response, x, options), options)
        except (TypeError, ValueError) as error:
            error.args = (f"Variable {name!r}: {error}",)
            raise
    in_place = options.keep_shape and all(isinstance(r, xr.DataArray) for r in results.values())
    return y.assign(results) if in_place else as_named(results, y)


def each_record(change: Callable[[Any], Any], y: Data) -> Any:
    """Apply a verb to y, or to each node of a tree."""
    if isinstance(y, xr.DataTree):
        return map_paths(lambda node, _: change(node), y)
    return change(y)


def map_paths(
    change: Callable[[xr.Dataset, str], xr.Dataset],
    tree: xr.DataTree,
    keep_rest: bool = False,
    scalars: bool = False,
) -> xr.DataTree:
    """Apply a verb to each node that holds more than bounds or static fields, and to its path.

    `scalars` count as data in a tree of results, since a series' result has nothing else.
    """
    nodes, failures, changed = {}, [], False
    for path, node in tree.subtree_with_keys:
        dataset = node.to_dataset()
        nodes[path] = dataset if keep_rest else xr.Dataset(attrs=node.attrs)
        if any(scalars or variable.ndim for variable in dataset.data_vars.values()):
            try:
                nodes[path] = change(dataset, path)
                changed = True
            except NothingToReduce as error:
                failures.append(error)
            except (TypeError, ValueError) as error:
                error.args = (f"Node {node.path!r}: {error}",)
                raise
    if failures and not changed:
        raise failures[0]
    return xr.DataTree.from_dict(nodes, name=tree.name)


def _is_static(node: xr.Dataset, tree: xr.DataTree) -> bool:
    """Whether its variables lack the time that other nodes have."""
    if (dim := time_dim(node)) is not None:
        return all(dim not in v.dims for n, v in node.data_vars.items() if n not in helpers(node))
    return any(time_dim(other.dataset) is not None for other in tree.leaves)


def at_node(value: Any, path: str, role: str, timed: bool = True) -> Any:
    """An argument with each tree in it replaced by that tree's node at this path."""
    if isinstance(value, xr.DataTree):
        nodes = {key: node for key, node in value.subtree_with_keys if node.data_vars}
        if path not in nodes:
            # A node of static fields, such as cell areas, needs no partner.
            raise (ValueError if timed else NothingToReduce)(
                f"{role} has no data at this node, only at {list(nodes)}. Give both trees the "
                f"same nodes."
            )
        return nodes[path].to_dataset()
    if isinstance(value, dict):
        return {name: at_node(item, path, role, timed) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [at_node(item, path, role, timed) for item in value]
    return value


def _dataset_dims(y: xr.Dataset, x: Any, options: Options) -> Sequence[Hashable]:
    by_name = x is ITSELF or (isinstance(x, xr.Dataset) and not options.several)
    predictors = [] if by_name else list(_collection(x, y, "x").values())
    return sample_dims(options.dim, y, [with_time_named_as(y, other) for other in predictors])


def _resolved(options: Options, y: xr.Dataset, dims: Sequence[Hashable]) -> Options:
    by = options.by
    if isinstance(by, str) and by in y.data_vars:
        by = y[by]
    return replace(options, by=by, dim=dims if options.dim is None else options.dim)


def names_in(arguments: Iterable[Any], y: xr.Dataset) -> set[Hashable]:
    """The variables of y that serve as something else, and so are not responses."""
    names: set[Hashable] = set()
    for argument in arguments:
        if isinstance(argument, xr.DataArray):
            if argument.name in y.data_vars and argument.variable is y.variables[argument.name]:
                names.add(argument.name)
        elif isinstance(argument, str):
            names.add(argument)
        elif isinstance(argument, Mapping | list | tuple):
            names |= names_in(argument.values() if isinstance(argument, Mapping) else argument, y)
    return names


def inputs_of(source: Result, y: xr.DataArray, x: Any, options: Options) -> Inputs:
    """The arguments for one response, with their names looked up in its `source`."""
    predictors = _collection(y if x is ITSELF else x, source, "x")
    collected = isinstance(x, Mapping | list | tuple)
    if collected and not options.several:
        if isinstance(x, xr.Dataset) and y.name in predictors:
            predictors = {y.name: predictors[y.name]}
        if len(predictors) > 1:
            raise ValueError(
                f"x must be one variable here, but holds {list(predictors)}. Select one."
            )
    weights: Any = options.weights
    if isinstance(weights, str) and weights == "area":
        y = with_cell_measure(y, source)
    elif weights is not None:
        weights = _one(weights, source, "weights")
    given = _collection(options.given, source, "given")
    return Inputs(y, predictors, given, weights, collected and options.several)


def _collection(value: Any, source: Result, role: str) -> dict[Hashable, xr.DataArray]:
    if value is None:
        return {}
    if isinstance(value, xr.DataTree):
        raise TypeError(f"{role} may be a DataTree only if y is one. Choose a node of it.")
    if isinstance(value, xr.Dataset):
        found = responses(value)
    elif isinstance(value, Mapping):
        found = {name: _one(item, source, role) for name, item in value.items()}
    else:
        items = value if isinstance(value, list | tuple) else [value]
        found = {}
        for item in items:
            array = _one(item, source, role)
            name = item if isinstance(item, str) else array.name
            found[role if name is None else name] = array
        if len(found) < len(items):
            raise ValueError(f"The arrays in {role} need distinct names. Pass a dict of them.")
    if not found:
        raise ValueError(f"{role} is empty: it must hold at least one variable.")
    return found


def _one(value: Any, source: Result, role: str) -> xr.DataArray:
    if isinstance(value, str):
        return named_variable(source, _own_name(value, source), role)
    if isinstance(value, xr.Dataset) and len(found := responses(value)) == 1:
        return next(iter(found.values()))
    if not isinstance(value, xr.DataArray):
        raise TypeError(
            f"{role} must be a DataArray or a variable's name, not {type(value).__name__}. "
            f"Label it, as in xr.DataArray(values, coords={{'time': y.time}})."
        )
    return value


def _own_name(name: str, source: Result) -> Any:
    """Whatever a record calls its time, "time" names it."""
    known = source.variables if isinstance(source, xr.Dataset) else source.coords
    if name != "time" or name in known or (dim := time_dim(source)) is None:
        return name
    return time_coordinate(source, dim) or dim


def stacked(results: Sequence[Any], labels: xr.DataArray) -> Any:
    """Results along a new first dimension."""
    if labels.name in results[0].dims:
        raise ValueError(f"The result needs the dimension {labels.name!r}. Rename it in the input.")
    results = [result.drop_vars([labels.name], errors="ignore") for result in results]
    together = xr.concat(
        results, labels, coords="minimal", compat="override", join="outer", data_vars="all"
    )
    return together.assign_coords({labels.name: labels.variable})


def as_named(results: Mapping[Hashable, Result], y: xr.Dataset) -> xr.Dataset:
    """One Dataset of each response's result, or of its statistics as "{response}_{statistic}"."""
    parts: list[xr.Dataset] = []
    attrs: dict[Any, Any] = {}
    taken: set[str] = set()
    for name, result in results.items():
        if isinstance(result, xr.DataArray):
            parts.append(result.to_dataset(name=name))
            continue
        # The Dataset says only what holds for every response.
        own = result.attrs
        attrs = {k: v for k, v in attrs.items() if str(v) == str(own.get(k))} if taken else own
        keys = {statistic: f"{name}_{statistic}" for statistic in result.data_vars}
        if twice := taken.intersection(keys.values()):
            raise ValueError(
                f"Two results would be named {twice.pop()!r}. Rename the variable {name!r}."
            )
        taken.update(keys.values())
        parts.append(result.rename_vars(keys))
        for statistic, key in keys.items():
            variable = parts[-1].variables[key]
            variable.attrs = variable.attrs | {"response": str(name), "statistic": statistic}
    merged = parts[0]
    if len(parts) > 1:
        merged = xr.merge(parts, join="outer", compat="override", combine_attrs="override")
    merged.attrs = dict(attrs)
    return with_helpers(merged, y)
