"""Calendars, time axes, and how two of them pair."""
