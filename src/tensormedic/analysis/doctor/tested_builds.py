"""The Python, CUDA and cuDNN of each TensorFlow release, from its table of tested Linux builds."""

from dataclasses import dataclass

Version = tuple[int, ...]


@dataclass(frozen=True)
class Build:
    last: Version  # the last TensorFlow of this row
    pythons: tuple[Version, Version]
    cuda: str
    cudnn: str


_OLDEST = (1, 0)
_BUILDS = [
    Build((1, 2), ((2, 7), (3, 6)), "8.0", "5.1"),
    Build((1, 4), ((2, 7), (3, 6)), "8.0", "6"),
    Build((1, 12), ((2, 7), (3, 6)), "9.0", "7"),
    Build((2, 0), ((2, 7), (3, 7)), "10.0", "7.4"),
    Build((2, 1), ((2, 7), (3, 7)), "10.1", "7.6"),
    Build((2, 3), ((3, 5), (3, 8)), "10.1", "7.6"),
    Build((2, 4), ((3, 6), (3, 8)), "11.0", "8.0"),
    Build((2, 6), ((3, 6), (3, 9)), "11.2", "8.1"),
    Build((2, 7), ((3, 7), (3, 9)), "11.2", "8.1"),
    Build((2, 11), ((3, 7), (3, 10)), "11.2", "8.1"),
    Build((2, 13), ((3, 8), (3, 11)), "11.8", "8.6"),
    Build((2, 14), ((3, 9), (3, 11)), "11.8", "8.7"),
    Build((2, 15), ((3, 9), (3, 11)), "12.2", "8.9"),
    Build((2, 17), ((3, 9), (3, 12)), "12.3", "8.9"),
    Build((2, 19), ((3, 9), (3, 12)), "12.5", "9.3"),
    Build((2, 20), ((3, 9), (3, 13)), "12.5", "9.3"),
    Build((2, 21), ((3, 10), (3, 13)), "12.5", "9.3"),
    Build((2, 22), ((3, 10), (3, 99)), "12.5", "9.10"),  # from the wheel's metadata
]


def of(tensorflow: Version) -> Build | None:
    return next((each for each in _BUILDS if _OLDEST <= tensorflow <= each.last), None)
