"""whydrift under Airflow. Nothing that a DAG file imports from here loads a numeric library."""
