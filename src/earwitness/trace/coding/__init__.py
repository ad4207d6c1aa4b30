"""Earlier coding: the frame grid that MP3, AAC and Vorbis leave in decoded sound, and limits of the band."""
