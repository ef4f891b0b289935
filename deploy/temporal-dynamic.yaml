# Workers register their search attributes at start, and use them at once.
system.forceSearchAttributesCacheRefreshOnRead:
  - value: true
frontend.enableServerVersionCheck:
  - value: false
# At the default of 20 looks a second, each activity waits twice for up to 50 ms.
history.transferProcessorMaxPollRPS:
  - value: 1000
# With more, tasks and workers wait in different partitions, and shards are taken out of order.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
