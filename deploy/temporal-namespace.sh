#!/bin/sh
# Creates the namespace at TEMPORAL_ADDRESS unless it is there. Histories are kept for a year; results stay in Postgres.
set -u
namespace="${TEMPORAL_NAMESPACE:-default}"

for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$namespace" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$namespace" --retention 8760h
  sleep 2
done
echo "Could not create the namespace $namespace at $TEMPORAL_ADDRESS." >&2
exit 1
