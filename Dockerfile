FROM node:20.20.0-bookworm-slim AS node

FROM node AS build
WORKDIR /opt/aeb
COPY package.json package-lock.json ./
# No dependency needs its install script, and onnxruntime-node's would download CUDA libraries.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

# Trains with CUDA. Build it with --target gpu-trainer.
# This CUDA is PyTorch's alone: ONNX Runtime stays on the CPU here, and its GPU build would need CUDA 13.
FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime AS gpu-trainer
RUN pip install --no-cache-dir onnx==1.19.0 \
    && install -d -o 1000 -g 1000 /var/lib/aeb
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=build /opt/aeb /opt/aeb
RUN ln -s /opt/aeb/dist/client/bin.js /usr/local/bin/aeb
# PyTorch asks for the user's name, and this user has no entry in /etc/passwd.
ENV USER=aeb HOME=/var/lib/aeb AEB_HOME=/var/lib/aeb AEB_PYTHON=/opt/conda/bin/python \
    AEB_METRICS_ADDRESS=0.0.0.0:9464 ORT_DISABLE_TELEMETRY=1
USER 1000:1000
WORKDIR /var/lib/aeb
EXPOSE 9464
HEALTHCHECK --interval=15s --start-period=60s CMD ["node", "/opt/aeb/deploy/worker-health.mjs"]
CMD ["node", "/opt/aeb/dist/worker/main.js"]

# Evaluates, and trains on the CPU with a Python that it installs into AEB_CACHE at the first retraining.
FROM node AS worker
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g node /var/lib/aeb
COPY --from=build /opt/aeb /opt/aeb
RUN ln -s /opt/aeb/dist/client/bin.js /usr/local/bin/aeb
ENV AEB_HOME=/var/lib/aeb AEB_CACHE=/var/lib/aeb/cache AEB_METRICS_ADDRESS=0.0.0.0:9464 ORT_DISABLE_TELEMETRY=1
USER node
WORKDIR /var/lib/aeb
EXPOSE 9464
HEALTHCHECK --interval=15s --start-period=60s CMD ["node", "/opt/aeb/deploy/worker-health.mjs"]
CMD ["node", "/opt/aeb/dist/worker/main.js"]
