"""Areas to severity to grade."""
