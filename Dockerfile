FROM python:3.14-slim-trixie

# The default index gives the CUDA build of torch. For a smaller image, pass the CPU or ROCm
# index that pytorch.org names: docker build --build-arg TORCH_INDEX=URL .
ARG TORCH_INDEX=""
ENV PIP_NO_CACHE_DIR=1 HF_HUB_CACHE=/opt/burnnode/models PATH=/opt/burnnode/venv/bin:$PATH

RUN python -m venv /opt/burnnode/venv \
    && pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision

COPY pyproject.toml README.md LICENSE /opt/burnnode/source/
COPY node /opt/burnnode/source/node
COPY plugins /opt/burnnode/source/plugins
# pyjpegls has no wheel for this Python, so it is compiled.
RUN apt-get update && apt-get install -y --no-install-recommends g++ \
    && pip install /opt/burnnode/source \
    && apt-get purge -y --auto-remove g++ && rm -r /var/lib/apt/lists \
    && burnnode models fetch \
    && chmod -R a+rX /opt/burnnode/models

RUN useradd --system --uid 10001 --create-home --home-dir /var/lib/burnnode burnnode \
    && chmod 700 /var/lib/burnnode
USER burnnode
VOLUME /var/lib/burnnode
ENV BURNNODE_CONFIG=/etc/burnnode/burnnode.toml HF_HUB_OFFLINE=1
EXPOSE 11112 8112
HEALTHCHECK --interval=60s --timeout=20s --start-period=120s CMD ["burnnode", "doctor", "--alive"]
CMD ["burnnode", "serve"]
