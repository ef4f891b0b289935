#!/bin/sh
# Creates or upgrades Temporal's two databases. It runs at every start, before the server. Needs SQL_PASSWORD.
set -eu

migrate() {
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u aeb --db $1"
  versions="/etc/temporal/schema/postgresql/v12/$2/versioned"
  # The update fails on a database that is not set up yet, and only then are the first two steps needed.
  $tool update-schema -d "$versions" 2>/dev/null && return
  $tool create
  $tool setup-schema -v 0.0
  $tool update-schema -d "$versions"
}

migrate temporal temporal
migrate temporal_visibility visibility
