<?xml version="1.0" encoding="UTF-8"?>
<!-- For the dose node and valve controllers: no shared memory. A process that dies or freezes while it holds one of
     shared memory's locks blocks whoever sends to it for a second, which is too long for an open valve. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="crop_severity_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
