"""Results as one HTML page that needs nothing but itself."""

from whydrift.report.pages import comparison_report, notebook_frame, overview_page, problem_page, warehouse_report

__all__ = ["comparison_report", "notebook_frame", "overview_page", "problem_page", "warehouse_report"]
