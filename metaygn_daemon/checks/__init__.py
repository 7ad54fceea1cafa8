"""What checks really said: their outcome, their failures, and what a later run proves."""
