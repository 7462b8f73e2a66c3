-- Makes Orthanc send each new photo and endoscopy image to the node. In Orthanc's configuration:
--   "LuaScripts": ["/path/to/orthanc-forward.lua"],
--   "DicomModalities": { "burnnode": ["BURNNODE", "127.0.0.1", 11112] }

local WANTED = { XC = true, DMS = true, ES = true, OT = true }

function OnStoredInstance(instanceId, tags, metadata, origin)
  -- What the node itself has delivered does not go back to it.
  local isResult = tags['Manufacturer'] == 'burnnode' and (tags['ImageType'] or ''):find('^DERIVED')
  if WANTED[tags['Modality']] and origin['RemoteAet'] ~= 'BURNNODE' and not isResult then
    SendToModality(instanceId, 'burnnode')
  end
end
