"""Ranking an archive by a voice, and the index that keeps its voiceprints."""
