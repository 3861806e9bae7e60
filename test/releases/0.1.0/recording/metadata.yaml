rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 4371508617
  files:
  - duration:
      nanoseconds: 4371508617
    message_count: 40
    path: recording_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1799074752734831825
  message_count: 40
  relative_file_paths:
  - recording_0.mcap
  starting_time:
    nanoseconds_since_epoch: 1799074752734831825
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 8
    topic_metadata:
      name: /classified
      offered_qos_profiles: ''
      serialization_format: cdr
      type: lime3d_ros/msg/Classified
  - message_count: 8
    topic_metadata:
      name: /labels
      offered_qos_profiles: ''
      serialization_format: cdr
      type: lime3d_ros/msg/Labels
  - message_count: 8
    topic_metadata:
      name: /explanation_cloud
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/PointCloud2
  - message_count: 8
    topic_metadata:
      name: /explanations
      offered_qos_profiles: ''
      serialization_format: cdr
      type: lime3d_ros/msg/Explanations
  - message_count: 8
    topic_metadata:
      name: /markers
      offered_qos_profiles: ''
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
  version: 5
