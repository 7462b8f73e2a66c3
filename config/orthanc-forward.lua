-- Makes Orthanc send each new photo and endoscopy image to the node. In Orthanc's configuration:
--   "LuaScripts": ["/path/to/orthanc-forward.lua"],
--   "DicomModalities": { "burnnode": ["BURNNODE", "127.0.0.1", 11112] }

local WANTED = { XC = true, DMS = true, ES = true, OT = true }

function OnStoredInstance(instanceId, tags, metadata, origin)
  -- What the node itself has delivered does not go back to it.
  local isFromNode = origin['RemoteAet'] == 'BURNNODE' or tags['Manufacturer'] == 'burnnode'
  if WANTED[tags['Modality']] and not isFromNode then
    SendToModality(instanceId, 'burnnode')
  end
end
