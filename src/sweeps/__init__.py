"""Grids and searches over runs, and their leaderboard."""
