from xregr.time.bounds import bounds_name
from xregr.time.decoding import decode_variable, time_variable
from xregr.time.dims import with_side_dates

_COUNTING = ("units", "calendar")


def decode_time(dataset, use_cftime=None):
    """With its times and their bounds as dates, as an archive's reader would have them."""
    dataset = with_side_dates(dataset).copy()
    if (name := time_variable(dataset)) is None:
        return dataset
    time = dataset.variables[name]
    for own in {name, bounds_name(time)} & set(dataset.variables):
        stored = dataset.variables[own].to_base_variable()
        stored.attrs = {k: v for k, v in time.attrs.items() if k in _COUNTING} | stored.attrs
        dataset[own] = decode_variable(stored, use_cftime)
    return dataset.set_coords(name)
