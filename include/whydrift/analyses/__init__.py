"""From a day's scan and the reference to table rows and findings. Nothing here reads or writes anything."""
