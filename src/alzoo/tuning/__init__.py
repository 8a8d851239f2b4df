"""Search for better settings without seeing the test participants."""
