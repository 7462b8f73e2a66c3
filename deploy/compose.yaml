# A node and an Orthanc, for trying things out:
#   ORTHANC_PASSWORD=choose-one docker compose -f deploy/compose.yaml up --build
# Open http://127.0.0.1:8042 as "orthanc", upload a study, and send it to the modality "burnnode".
services:
  burnnode:
    build: ..
    init: true
    restart: unless-stopped
    volumes:
      - ../config/compose.toml:/etc/burnnode/burnnode.toml:ro
      - burnnode:/var/lib/burnnode

  orthanc:
    image: orthancteam/orthanc
    restart: unless-stopped
    ports:
      - 127.0.0.1:8042:8042
      - 127.0.0.1:4242:4242
    environment:
      TCP_NODELAY: "1"
      DICOM_WEB_PLUGIN_ENABLED: "true"
      ORTHANC__DICOM_MODALITIES: '{"burnnode": ["BURNNODE", "burnnode", 11112]}'
      ORTHANC__REGISTERED_USERS: '{"orthanc": "${ORTHANC_PASSWORD:?choose a password for Orthanc}"}'
    volumes:
      - orthanc:/var/lib/orthanc/db

volumes:
  burnnode:
  orthanc:
