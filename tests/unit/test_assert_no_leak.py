"""What `assert_no_leak` refuses."""

import pytest

import tensormedic


def test_a_step_whose_body_would_never_run_is_refused():
    with pytest.raises(TypeError, match="would not run its body"):
        tensormedic.assert_no_leak(lambda: (yield))
