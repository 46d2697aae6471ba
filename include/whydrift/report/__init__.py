"""Results for people to read: as text, and as one HTML page that needs nothing but itself."""
