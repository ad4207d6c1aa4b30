"""What every other package needs: errors, files, tables, progress and workers."""
