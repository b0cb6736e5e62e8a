"""Tests: of means, of assumptions, by resampling, and across a field."""
