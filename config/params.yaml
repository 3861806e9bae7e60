# The parameters that most robots change, at their defaults. Copy this file and launch with
# params_file:=YOUR_COPY. docs/parameters.md lists them all.

/**/segmenter:
  ros__parameters:
    # Points in this box around the sensor are the robot itself.
    body_front_m: 1.0
    body_back_m: 1.0
    body_side_m: 0.8
    max_range_m: 80.0
    # Steepest ground, as rise over run.
    max_slope: 0.2
    # Raise it if objects fall apart; lower it if neighbours merge.
    voxel_m: 0.13
    min_points: 20
    # A camera's optical frame is y_down. Set the classifier's too.
    up: z_up

/**/classifier:
  ros__parameters:
    # Empty: the first of segment_id, cluster_id, ObjIdx, label and id that the cloud has.
    id_field: ""
    up: z_up

/**/explainer:
  ros__parameters:
    # Time per frame, from decoding to publishing.
    budget_ms: 50.0
    method: lime
    # Empty: each object's best class. A name asks "why not this class?" of every object.
    target: ""
    # Explain only these classes, such as "pedestrian,cyclist". Empty: all.
    classes: ""
    # Who goes first when time is short: distance, low_confidence or class.
    priority: distance
