# SPDX-License-Identifier: GPL-3.0-or-later
"""Shared by the end-to-end tests."""
