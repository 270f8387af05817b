import contextlib
import ctypes
import math
import numbers
import operator
import os
import sys
from collections import abc
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import numpy.typing as npt

# ---- What callers see ----


class Error(RuntimeError):
    """The library could not do a call. The message is its last error."""

    status = 0


class NoDeviceError(Error):
    """There is no driver, no GPU, or no code for this GPU."""

    status = 1


class AssumptionError(Error):
    """Arrays overlap, or a condition on the arguments is false."""

    status = 2


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has too little memory."""

    status = 3


class DeviceError(Error):
    """A copy or a kernel failed."""

    status = 4


class DeviceArray(Protocol):
    """A PyTorch tensor, a CuPy array, or any other with the CUDA array interface."""

    @property
    def __cuda_array_interface__(self) -> Any: ...


_Element = TypeVar("_Element", bound=np.generic)
Array = npt.NDArray[_Element] | DeviceArray
Integer = int | np.integer[Any]
Real = float | np.floating[Any] | np.integer[Any]
Complex = complex | np.number[Any]
Boolean = bool | np.bool_
Struct = np.void | abc.Sequence[Any] | abc.Mapping[str, Any]

# ---- The arrays of other libraries ----


class _Device(NamedTuple):
    ordinal: int | None
    stream: int | None
    enter: abc.Callable[[], Any]  # gives a context manager that makes the device current


class _View(NamedTuple):
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_contiguous: bool
    is_writable: bool
    device: _Device | None


def _view_tensor(label: str, tensor: Any, torch: Any) -> _View:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"'{label}' requires a gradient, which is not computed; detach() it")
    if tensor.layout != torch.strided or tensor.is_conj() or tensor.is_neg():
        raise ValueError(f"'{label}' is sparse, or a conjugated or negated view; resolve it first")
    where, device = tensor.device, None
    if where.type == "cuda":
        stream = torch.cuda.current_stream(where).cuda_stream
        device = _Device(where.index, stream, lambda: torch.cuda.device(where))
    elif where.type != "cpu":
        raise ValueError(f"'{label}' lies on the device '{where}'; move it to 'cpu' or 'cuda'")
    try:
        dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
    except TypeError:
        raise TypeError(f"'{label}' holds {tensor.dtype}, which C does not have") from None
    shape = tuple(tensor.shape)
    return _View(tensor.data_ptr(), dtype, shape, tensor.is_contiguous(), True, device)


def _view_cupy(array: Any, cupy: Any) -> _View:
    ordinal = array.device.id
    with cupy.cuda.Device(ordinal):
        stream = cupy.cuda.get_current_stream().ptr
    device = _Device(ordinal, stream, lambda: cupy.cuda.Device(ordinal))
    return _View(array.data.ptr, array.dtype, array.shape, array.flags.c_contiguous, True, device)


def _find_owner(address: int, stream: int | None) -> _Device:
    """Asks the CUDA driver, if the process has one, which device and context hold an address."""
    attribute_context, attribute_ordinal = 1, 9
    pointer, ordinal, context = ctypes.c_uint64(address), ctypes.c_int(), ctypes.c_void_p()
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        error = driver.cuPointerGetAttribute(ctypes.byref(ordinal), attribute_ordinal, pointer)
    except (OSError, AttributeError):
        error = True
    if error:
        return _Device(None, stream, contextlib.nullcontext)

    @contextlib.contextmanager
    def enter() -> abc.Iterator[None]:
        driver.cuPointerGetAttribute(ctypes.byref(context), attribute_context, pointer)
        if not context:  # memory from a pool belongs to a device alone
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), ordinal)
        if driver.cuCtxPushCurrent_v2(context):
            raise DeviceError(f"cannot enter the context of GPU {ordinal.value}")
        try:
            yield
        finally:
            driver.cuCtxPopCurrent_v2(ctypes.byref(context))

    return _Device(ordinal.value, stream, enter)


def _view_interface(label: str, interface: abc.Mapping[str, Any]) -> _View:
    if interface.get("mask") is not None:
        raise ValueError(f"'{label}' has a mask, which C would not see")
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    if dtype.kind == "V" and "descr" in interface:
        formats: Any = np.lib.format
        dtype = formats.descr_to_dtype(interface["descr"])
    is_contiguous = True
    for axis, stride in enumerate(interface.get("strides") or ()):
        is_contiguous &= shape[axis] == 1 or stride == dtype.itemsize * math.prod(shape[axis + 1 :])
    address, is_read_only = interface["data"]
    device = _find_owner(address, interface.get("stream"))
    return _View(address, dtype, shape, is_contiguous or 0 in shape, not is_read_only, device)


def _view(label: str, array: Any) -> _View:
    if isinstance(array, np.ndarray):
        address, flags = array.ctypes.data, array.flags
        return _View(address, array.dtype, array.shape, flags.c_contiguous, flags.writeable, None)
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return _view_tensor(label, array, torch)
    if cupy and isinstance(array, cupy.ndarray):
        return _view_cupy(array, cupy)
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise _wrong_type(label, "a NumPy, PyTorch or CuPy array", array)
    return _view_interface(label, interface)


def _stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, numbers.Integral):
        raise _wrong_type("stream", "a stream of PyTorch or CuPy, or its handle", stream)
    return int(_number("stream", np.dtype(np.uintp), handle))


def _common_device(views: dict[str, _View], stream: Any) -> _Device | None:
    """Where a call with these arrays runs. None is the host."""
    devices = {label: view.device for label, view in views.items() if view.device}
    if not devices:
        if stream is not None:
            raise ValueError("a stream is given, but no array lies on a GPU")
        return None
    first = next(iter(devices))
    for label in views.keys() - devices.keys():
        raise ValueError(f"'{first}' lies on a GPU and '{label}' on the host; move one of them")
    located = {device.ordinal: label for label, device in devices.items()}
    located.pop(None, None)
    if len(located) > 1:
        raise ValueError("'{}' and '{}' lie on different GPUs".format(*located.values()))
    legacy = 1  # another name of the null stream
    streams: dict[int | None, str] = {
        0 if device.stream == legacy else device.stream: label for label, device in devices.items()
    }
    streams.pop(None, None)
    if stream is None and len(streams) > 1:
        problem = "'{}' and '{}' are on different streams".format(*streams.values())
        raise ValueError(f"{problem}; order their work, and pass stream=")
    handle = next(iter(streams), 0) if stream is None else _stream_handle(stream)
    return devices[next(iter(located.values()), first)]._replace(stream=handle)


# ---- Numbers and structs ----


def _wrong_type(label: str, wanted: str, value: Any) -> TypeError:
    return TypeError(f"'{label}' must be {wanted}, not {value.__class__.__name__}")


def _number(label: str, dtype: np.dtype[Any], value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if dtype.kind == "f" and not isinstance(value, float | numbers.Real):
        raise _wrong_type(label, "a real number", value)
    if dtype.kind == "c" and not isinstance(value, numbers.Complex):
        raise _wrong_type(label, "a number", value)
    if dtype.kind in "fc":
        return value
    if not hasattr(value, "__index__"):
        raise _wrong_type(label, "a bool" if dtype.kind == "b" else "an integer", value)
    value, count = operator.index(value), 2 if dtype.kind == "b" else 256**dtype.itemsize
    least = -count // 2 if dtype.kind == "i" else 0
    if not least <= value < least + count:
        raise OverflowError(f"'{label}' is {value}, which does not fit in {dtype}")
    return value


def _parts(label: str, keys: abc.Sequence[Any], value: Any) -> list[Any]:
    """The fields of a struct, or the elements of a field that is an array."""
    if isinstance(value, np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, abc.Mapping):
        if value.keys() != {*keys}:
            raise ValueError(f"'{label}' must have the fields {[*keys]}, not {[*value]}")
        return [value[key] for key in keys]
    if not isinstance(value, abc.Sequence) and not np.ndim(value):
        raise _wrong_type(label, f"a sequence of {len(keys)} values", value)
    if len(value) != len(keys):
        raise ValueError(f"'{label}' must have {len(keys)} values, not {len(value)}")
    return [*value]


def _struct(size: int, *fields: tuple[str, int, Any]) -> np.dtype[np.void]:
    """Each field is its name, its offset and its type."""
    names, offsets, formats = ([field[part] for field in fields] for part in (0, 1, 2))
    layout: Any = {"names": names, "offsets": offsets, "formats": formats, "itemsize": size}
    dtype: np.dtype[np.void] = np.dtype(layout)
    return dtype


def _numbers_in(dtype: np.dtype[Any]) -> list[np.dtype[Any]]:
    if dtype.subdtype:
        return _numbers_in(dtype.base) * math.prod(dtype.shape)
    if dtype.names is None:
        return [dtype]
    return [number for name in dtype.names for number in _numbers_in(dtype[name])]


# ---- Shapes ----


def _quotient(a: int, b: int) -> int:
    """Divides as C does, towards zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


class _Extent(NamedTuple):
    text: str
    evaluate: abc.Callable[[dict[str, int]], int]
    # The sizes that it may give, since it is linear in each.
    solves: tuple[str, ...] = ()
    # Whether the array may be longer, if those sizes are passed.
    is_least: bool = False


class _Pointer(NamedTuple):
    """What the function does with one pointer."""

    label: str
    dtype: np.dtype[Any] | None
    shape: tuple[_Extent | None, ...] = ()
    is_declared: bool = False  # with that shape, so that a flat array will not do
    flat: _Extent | None = None  # the number of elements, if the array is flat or has no shape
    reach: abc.Callable[[dict[str, int]], int] | None = None  # in bytes, which cannot overflow here
    is_written: bool = False
    is_optional: bool = False
    has_length: bool = False  # by which the C vouches for accesses that depend on data
    size_entry: int | None = None

    def accept(self, array: Any) -> _View:
        """Checks all but the shape. Numbers that make up structs are seen as those structs."""
        view, label = _view(self.label, array), self.label
        if self.dtype is None:
            if view.dtype.hasobject:
                raise TypeError(f"'{label}' must not hold Python objects")
        elif view.dtype != self.dtype:
            parts = _numbers_in(self.dtype)
            if len({*parts}) != 1 or len(parts) * parts[0].itemsize != self.dtype.itemsize:
                parts = [np.dtype(np.uint8)] * self.dtype.itemsize
            is_struct = self.dtype.names is not None
            if not is_struct or view.dtype != parts[0] or view.shape[-1:] != (len(parts),):
                rows = f" or rows of {len(parts)} {parts[0]}," if is_struct else ""
                raise TypeError(f"'{label}' must hold {self.dtype},{rows} not {view.dtype}")
            view = view._replace(dtype=self.dtype, shape=view.shape[:-1])
        if not view.is_contiguous:
            raise ValueError(f"'{label}' must be contiguous, in C order")
        if self.is_written and not view.is_writable:
            raise ValueError(f"'{label}' is written, but the array is read-only")
        parts = _numbers_in(view.dtype) if view.dtype.names else [view.dtype]
        for part in parts:
            if view.address % math.gcd(part.alignment, view.dtype.itemsize) and 0 not in view.shape:
                raise ValueError(f"'{label}' is not aligned to its {part.alignment}-byte numbers")
        return view

    def lengths(self, view: _View) -> list[tuple[_Extent, int]]:
        """Pairs each extent with the length that it stands for."""
        if len(view.shape) == len(self.shape) > 0:
            return [(extent, view.shape[axis]) for axis, extent in enumerate(self.shape) if extent]
        if self.is_declared or (self.shape and len(view.shape) != 1):
            raise self.mismatch(view, "")
        count = math.prod(view.shape) * (view.dtype.itemsize if self.dtype is None else 1)
        return [(self.flat, count)] if self.flat else []

    def mismatch(self, view: _View, detail: str) -> ValueError:
        if self.flat and (not self.shape or len(view.shape) == 1):
            wanted = f"{self.flat.text} {'bytes' if self.dtype is None else 'elements'}"
        else:
            wanted = "the shape ({})".format(", ".join(e.text if e else "any" for e in self.shape))
        return ValueError(f"'{self.label}' must have {wanted}, but has shape {view.shape}{detail}")


def _infer(
    missing: list[str], values: dict[str, int], arrays: list[tuple[_Pointer, _View]]
) -> None:
    """Adds the missing sizes to `values`, and checks all shapes."""
    facts = [(*pair, pointer, view) for pointer, view in arrays for pair in pointer.lengths(view)]
    sources: dict[str, str] = {}
    unsolvable: ValueError | None = None
    for _ in missing:
        for extent, length, pointer, view in facts:
            unknown = [name for name in extent.solves if name not in values]
            if len(unknown) != 1:
                continue
            try:
                base = extent.evaluate({**values, unknown[0]: 0})
                step = extent.evaluate({**values, unknown[0]: 1}) - base
            except KeyError:  # it has another unknown
                continue
            if step and (length - base) % step == 0 and (length - base) // step >= 0:
                values[unknown[0]], sources[unknown[0]] = (length - base) // step, pointer.label
            elif step:
                unsolvable = pointer.mismatch(view, f", which no {unknown[0]} gives")
        if len(sources) == len(missing):
            break
    unknown = [name for name in missing if name not in values]
    if unknown:
        keywords = ", ".join(f"{name}=" for name in unknown)
        raise unsolvable or TypeError(f"the shapes do not tell all sizes; pass {keywords}")
    for extent, length, pointer, view in facts:
        inferred = [name for name in extent.solves if name in sources]
        if (inferred or not extent.is_least) and extent.evaluate(values) != length:
            detail = f", where {extent.text} is {extent.evaluate(values)}"
            detail += "".join(f" ({name} is from '{sources[name]}')" for name in inferred)
            if extent.is_least and length > extent.evaluate(values):
                detail += f"; pass {inferred[0]}= to use a part of it"
            raise pointer.mismatch(view, detail)


# ---- Calls ----


def _load(name: str) -> ctypes.CDLL:
    path = os.path.join(os.path.dirname(os.path.realpath(__file__)), f"lib{name}.so")
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(f"cannot load the library beside this module: {error}") from None
    if not hasattr(loaded, f"{name}_python_call"):
        raise ImportError(f"{path} is not this module's library; build it again with --python")
    return loaded


class _Function:
    """Checks calls, and makes them as runtime/gpuopt_python.h describes."""

    def __init__(
        self,
        library: ctypes.CDLL,
        name: str,
        parameters: dict[str, np.dtype[Any]],
        pointers: list[_Pointer],
        result: np.dtype[Any] | None,
        premises: list[str],  # the assumptions under which the ranges hold
    ) -> None:
        self.parameters, self.result, self.premises = parameters, result, premises
        self.pointers = {pointer.label: pointer for pointer in pointers}
        self.labels = (ctypes.c_char_p * (len(pointers) + 1))(*(p.label.encode() for p in pointers))
        fields, offset = [], 0
        for label, dtype in parameters.items():
            fields.append((label, offset, dtype))
            offset += -(-dtype.itemsize // 16) * 16
        self.packed = _struct(offset + 16, *fields)

        def entry(suffix: str, returned: Any, *taken: Any) -> Any:
            return ctypes.CFUNCTYPE(returned, *taken)((name + suffix, library))

        address, integer, text = ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p
        self.find_ranges = entry("_python_ranges", text, address, address, address)
        self.find_size = entry("_python_size", ctypes.c_long, address, integer, integer)
        self.run = entry("_python_call", integer, address, address, integer, address, address)
        self.last_error = entry("_last_error", text)

    def convert(
        self, label: str, dtype: Any, value: Any, values: dict[str, int], views: dict[str, _View]
    ) -> Any:
        """Makes a value ready for NumPy to store, and notes the integers and arrays in it."""
        pointer = self.pointers.get(label)
        if pointer:
            if value is None and pointer.is_optional:
                return 0
            views[label] = pointer.accept(value)
            return views[label].address
        if dtype.subdtype:
            element = np.dtype((dtype.base, dtype.shape[1:]))
            return [
                self.convert(f"{label}[{at}]", element, part, values, views)
                for at, part in enumerate(_parts(label, range(dtype.shape[0]), value))
            ]
        if dtype.names is not None:
            return tuple(
                self.convert(f"{label}.{dtype.names[at]}", dtype[at], part, values, views)
                for at, part in enumerate(_parts(label, dtype.names, value))
            )
        values[label] = _number(label, dtype, value)
        return values[label]

    def check_ranges(self, packed: int, views: dict[str, _View], on_device: bool) -> None:
        def require(label: str, begin: int, end: int, verb: str, advice: str = "") -> None:
            width = views[label].dtype.itemsize or 1
            count = math.prod(views[label].shape)
            if begin < end and (begin < 0 or end > count * width):
                span = f"elements {begin // width} to {(end - 1) // width} of '{label}'"
                raise ValueError(f"this call {verb} {span}, which has {count}{advice}")

        bounds = (ctypes.c_long * (6 * len(self.pointers)))()
        broken = (self.find_ranges(packed, self.labels, bounds) or b"").decode()
        if broken in self.premises:
            problem = f"the assumption `{broken}` does not hold"
            raise AssumptionError(f"{problem}, so the lengths of the arrays cannot be checked")
        uncertain = []
        for at, (label, pointer) in enumerate(self.pointers.items()):
            begin, end, first, last, _, is_unknown = bounds[6 * at : 6 * at + 6]
            if label not in views:
                if begin < end:
                    raise TypeError(f"'{label}' is None, but this call uses it")
                continue
            require(label, begin, end, "uses")
            if is_unknown or first < last:
                uncertain.append((pointer, end, first, last, is_unknown))
        # Only now is it safe for the size table to read arrays.
        for pointer, end, first, last, is_unknown in uncertain:
            size = -1
            if pointer.size_entry is not None:
                size = self.find_size(packed, pointer.size_entry, on_device)
            if size >= end:
                last = size if is_unknown or size < last else last
                require(pointer.label, 0, last, "may, by its size table, use")
            elif is_unknown:
                require(pointer.label, 0, 1, "may use")
            elif not pointer.has_length and (size >= 0 or pointer.size_entry is None):
                advice = "; if it never does, give the array an entry in the recipe's size table"
                require(pointer.label, first, last, "may use", advice)

    def __call__(
        self, arguments: tuple[Any, ...], sizes: tuple[str, ...], stream: Any, result: Any = None
    ) -> Any:
        values: dict[str, int] = {}
        views: dict[str, _View] = {}
        converted, missing = {}, []
        for at, (label, dtype) in enumerate(self.parameters.items()):
            if arguments[at] is None and label in sizes:
                missing.append(label)
            else:
                converted[label] = self.convert(label, dtype, arguments[at], values, views)
        arrays = [(self.pointers[label], view) for label, view in views.items()]
        _infer(missing, values, arrays)
        for label in missing:
            converted[label] = _number(label, self.parameters[label], values[label])
        for pointer, _ in arrays:
            if pointer.reach and not -(2**60) < pointer.reach(values) < 2**60:
                raise OverflowError(f"the sizes are too large for '{pointer.label}', or any array")
        packed = np.array([tuple(converted[label] for label in self.parameters)], self.packed)

        returned = None
        if result is not None:
            views["return"] = _Pointer("result", self.result, is_written=True).accept(result)
            if math.prod(views["return"].shape) != 1:
                raise ValueError(f"'result' must have one element, not {views['return'].shape}")
        elif self.result is not None:
            returned = np.zeros((), self.result)
        device = _common_device(views, stream)
        address = packed.ctypes.data
        self.check_ranges(address, views, device is not None)

        target = views["return"].address if result is not None else None
        if returned is not None:
            target = returned.ctypes.data
        if device is None:
            status = self.run(address, target, 0, None, None)
        else:
            sample = next((view.address for view in views.values() if 0 not in view.shape), None)
            with device.enter():
                status = self.run(address, target, 1 + (result is None), device.stream, sample)
        if status:
            message = self.last_error().decode(errors="replace")
            errors = NoDeviceError, AssumptionError, OutOfMemoryError, DeviceError
            raise {error.status: error for error in errors}.get(status, Error)(message)
        if returned is None:
            return None
        return returned.item() if returned.dtype.names is None else returned[()]
