name: Model gate

on:
  pull_request:
    paths: [model.onnx]

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true

      # The baseline and the challenges come from the target branch, so a pull request cannot soften its own test.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          lfs: true

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install aeb
        run: npm install --global ./base/tools/aeb-*.tgz
        env:
          ONNXRUNTIME_NODE_INSTALL: skip

      - name: Hold the model against its baseline
        run: >
          aeb replay base/challenges --model model.onnx --baseline base/model.onnx --max-drop 0.02
          --markdown "$GITHUB_STEP_SUMMARY" --junit junit.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: replay-junit
          path: junit.xml
