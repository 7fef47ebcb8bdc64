from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0017_one_item_at_a_time"),
    ]

    operations = [
        migrations.AddField(
            model_name="system",
            name="revision",
            field=models.PositiveIntegerField(default=0, help_text="How often its texts have been changed."),
        ),
    ]
