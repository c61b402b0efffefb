# Findings that topospread no longer reports. --write-baseline writes this file.
version: 2
findings: []
