display_information:
  name: Atelier
  description: Style transfer and face editing for art channels
features:
  bot_user:
    display_name: atelier
    always_online: false
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  shortcuts:
    - name: Use as photo
      type: message
      callback_id: use_as_photo
      description: Repaint this picture in a style
    - name: Use as style
      type: message
      callback_id: use_as_style
      description: Paint a photo like this picture
  slash_commands:
    - command: /atelier
      description: Queue, history, styles, settings and help
      usage_hint: help
      should_escape: true
    - command: /stylize
      description: Repaint a photo in the style of a painting
      should_escape: true
    - command: /edit
      description: Change a face as you describe
      usage_hint: A really sad face
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      - files:read
      - files:write
      - im:history
      - users:read
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
