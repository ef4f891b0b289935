#!/bin/sh
# Usage: s3-bucket.sh MASTER_ADDRESS BUCKET. Creates a SeaweedFS bucket unless it is there.
set -eu
master="$1" bucket="$2"

weed_shell() { echo "$1" | weed shell -master "$master"; }
exists() { weed_shell s3.bucket.list | grep -Eq "(^|[[:space:]])${bucket}[[:space:]]"; }

exists || weed_shell "s3.bucket.create -name $bucket"
exists
