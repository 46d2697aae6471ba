"""What changed in the inputs, how, and how much the predictions felt it. None of this needs labels."""

from whydrift.analyses.inputs.changes import FeatureChange, InputDrift, measure_inputs

__all__ = ["FeatureChange", "InputDrift", "measure_inputs"]
