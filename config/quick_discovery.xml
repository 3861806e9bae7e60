<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS may find a new node only at its next announcement, every 3 s by default. To announce
     five times a second instead, name this file in FASTRTPS_DEFAULT_PROFILES_FILE for all nodes. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="quick_discovery" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>200000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
