"""What `doctor` makes of the installed packages."""

import pytest

from tensormedic.analysis.doctor.checkup import check
from tensormedic.analysis.doctor.environment import Environment


def findings(packages):
    return {each.id: each for each in check(Environment("python", packages=packages)).findings}


@pytest.mark.parametrize(
    ("packages", "version"),
    [
        ({"tensorflow-datasets": "1.3.0", "tensorflow-gpu": "1.13.1"}, (1, 13)),
        ({"tensorflow-estimator": "2.15.0", "tf-nightly-cpu": "2.22.0.dev1"}, (2, 22)),
        ({"tensorflow-addons": "0.23.0", "tensorflow-cpu-aws": "2.15.1"}, (2, 15)),
        ({"tensorflow-metadata": "1.14.0"}, ()),
    ],
)
def test_an_add_on_is_not_taken_for_tensorflow(packages, version):
    assert Environment("python", packages=packages).version == version


@pytest.mark.parametrize(
    ("tensorflow", "keras", "conflicts"),
    [
        ("2.15.1", "3.0.5", False),
        ("2.15.1", "2.15.0", False),
        ("2.15.1", "2.14.0", True),
        ("2.14.0", "3.0.5", True),
        ("2.16.1", "2.15.0", True),
        ("2.3.0", "2.4.3", False),
    ],
)
def test_which_keras_goes_with_which_tensorflow(tensorflow, keras, conflicts):
    found = findings({"tensorflow": tensorflow, "keras": keras})
    assert ("package-conflict" in found) == conflicts


@pytest.mark.parametrize("version", ["2.3.0", "2.10.1", "2.22.0"])
def test_the_two_leaks_of_eager_ops_are_named_on_later_versions(version):
    triggers = {
        e["trigger"] for e in findings({"tensorflow": version})["known-leak"].facts["leaks"]
    }
    assert {
        "tf.py_function, called eagerly",
        "eager random ops after tf.random.set_seed",
    } <= triggers
