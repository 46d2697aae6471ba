"""What changed in the inputs, how, and how much the predictions felt it. None of this needs labels."""

from whydrift.analyses.inputs.changes import INPUT_COMPONENTS, FeatureChange, InputDrift, defects_of, measure_inputs
from whydrift.analyses.inputs.impact import impact_of

__all__ = ["INPUT_COMPONENTS", "FeatureChange", "InputDrift", "defects_of", "impact_of", "measure_inputs"]
