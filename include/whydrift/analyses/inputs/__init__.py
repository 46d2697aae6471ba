"""What changed in the inputs, how, and how much the predictions felt it. None of this needs labels."""

from whydrift.analyses.inputs.survey import Change, Survey, survey_inputs

__all__ = ["Change", "Survey", "survey_inputs"]
