FROM python:3.14-slim-bookworm

# rasterio's wheel needs it, and the slim image lacks it.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/*

# The dependencies come first, so that a change to the code does not fetch PyTorch again.
COPY requirements.txt /source/
RUN sed '/^# Tests and checks/,$d' /source/requirements.txt | pip install --no-cache-dir --requirement /dev/stdin
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

RUN useradd --uid 10001 --create-home skysift && install -d -o skysift -g skysift -m 700 /data /home/skysift/.cache
USER 10001
# Not writable, so that no backup is left in a container that is about to be removed.
WORKDIR /
ENV SKYSIFT_DATA_DIR=/data PYTHONUNBUFFERED=1
ENTRYPOINT ["skysift"]
CMD ["--help"]
